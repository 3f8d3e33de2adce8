argument_specs:
  main:
    short_description: Run opensm or the Omni-Path fabric manager
    description:
      - Changes one host at a time, in the play's order, and confirms a master after each. List standbys first.
      - Registers C(subnet_manager_opensm_result) and C(subnet_manager_opa_fm_result).
      - A variable that holds a module's options takes the model's spellings. V(true) gives the defaults, and null leaves that alone.
    author: fabricops (@fabricops)
    options:
      subnet_manager_opensm:
        description: Options of M(fabricops.rdma.opensm), or V(false) to leave that alone.
        type: raw
        default: false
      subnet_manager_opa_fm:
        description: Options of M(fabricops.rdma.opa_fm), or V(false) to leave that alone.
        type: raw
        default: false
      subnet_manager_one_at_a_time:
        description: Set it to V(false) only for hosts that run no subnet manager, or with C(serial).
        type: bool
        default: true
