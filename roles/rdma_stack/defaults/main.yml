rdma_stack_options: {}
rdma_stack_allow_reboot: false
rdma_stack_reboot_timeout: 1200
