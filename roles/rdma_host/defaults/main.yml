rdma_host_hca_firmware: false
rdma_host_hca_config: false
rdma_host_kernel_modules: {}
rdma_host_udev_rules: {}
rdma_host_memlock: {}
rdma_host_sriov: false
rdma_host_soft_rdma: false
rdma_host_roce: false
rdma_host_protocols: false
rdma_host_health_check: false
rdma_host_allow_reboot: false
rdma_host_reboot_due: false
rdma_host_reboot_timeout: 1200

# For a host on which `when` skips the whole role.
rdma_host_hca_firmware_result: &skipped {changed: false, skipped: true}
rdma_host_hca_config_result: *skipped
rdma_host_kernel_modules_result: *skipped
rdma_host_udev_rules_result: *skipped
rdma_host_memlock_result: *skipped
rdma_host_sriov_result: *skipped
rdma_host_soft_rdma_result: *skipped
rdma_host_roce_result: *skipped
rdma_host_protocols_result: *skipped
rdma_host_health_check_result: *skipped
