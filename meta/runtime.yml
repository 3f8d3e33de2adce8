requires_ansible: ">=2.16.0"
plugin_routing:
  modules:
    boot_image: {action_plugin: fabricops.rdma.__change}
    hca_config: {action_plugin: fabricops.rdma.__change}
    health_check: {action_plugin: fabricops.rdma.__change}
    hosts_file: {action_plugin: fabricops.rdma.__change}
    job_config: {action_plugin: fabricops.rdma.__change}
    kernel_modules: {action_plugin: fabricops.rdma.__change}
    lnet: {action_plugin: fabricops.rdma.__change}
    memlock: {action_plugin: fabricops.rdma.__change}
    opa_fm: {action_plugin: fabricops.rdma.__change}
    opensm: {action_plugin: fabricops.rdma.__change}
    protocols: {action_plugin: fabricops.rdma.__change}
    roce: {action_plugin: fabricops.rdma.__change}
    soft_rdma: {action_plugin: fabricops.rdma.__change}
    sriov: {action_plugin: fabricops.rdma.__change}
    udev_rules: {action_plugin: fabricops.rdma.__change}
