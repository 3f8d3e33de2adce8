argument_specs:
  main:
    short_description: Install the inbox, MLNX_OFED or DOCA-OFED stack
    description:
      - Installs the stack and, with consent, reboots into its driver and confirms that it runs.
      - Registers C(rdma_stack_result).
      - A variable that holds a module's options takes the model's spellings. V(true) gives the defaults, and null leaves that alone.
    author: fabricops (@fabricops)
    options:
      rdma_stack_options:
        description: Options of M(fabricops.rdma.rdma_stack), or V(false) to leave that alone.
        type: raw
        default: {}
      rdma_stack_allow_reboot:
        description: Consent to one reboot.
        type: bool
        default: false
      rdma_stack_reboot_timeout:
        description: Seconds to wait for the host to return.
        type: int
        default: 1200
