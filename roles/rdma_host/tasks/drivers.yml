- name: Set the adapters' firmware settings
  fabricops.rdma.hca_config:
  module_defaults:
    fabricops.rdma.hca_config: "{{ rdma_host_hca_config | fabricops.rdma._options('hca_config') or {} }}"
  when: rdma_host_hca_config | fabricops.rdma._options('hca_config') is not false
  register: rdma_host_hca_config_result

- name: Load the kernel modules
  fabricops.rdma.kernel_modules:
  module_defaults:
    fabricops.rdma.kernel_modules: "{{ rdma_host_kernel_modules | fabricops.rdma._options('kernel_modules') or {} }}"
  when: rdma_host_kernel_modules | fabricops.rdma._options('kernel_modules') is not false
  register: rdma_host_kernel_modules_result
