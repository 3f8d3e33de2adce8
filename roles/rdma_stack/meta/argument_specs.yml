argument_specs:
  main:
    short_description: Install the inbox, MLNX_OFED or DOCA-OFED stack
    description:
      - >-
        Installs the RDMA drivers, libraries and tools. With consent it reboots into a new driver, and confirms
        that it runs.
      - >-
        Registers C(rdma_stack_result). What waits for consent or a reboot is a warning that names the variable
        to set.
      - >-
        In a variable that holds a module's options, V(true) gives the module's defaults, and V(false) or null
        leaves that subject alone.
      - C(roles/rdma_stack/README.md) in the collection has whole plays to copy.
    author: fabricops (@fabricops)
    options:
      rdma_stack_options:
        description:
          - >-
            Which stack the host has. By default a vendor's that is there stays, and otherwise the distribution's
            is installed.
          - >-
            It holds the options of M(fabricops.rdma.rdma_stack). The main ones are C(stack) (V(auto), V(inbox),
            V(mlnx_ofed), V(doca) or V(keep)), C(version), C(source) for an archive, C(components) for the inbox
            stack, and C(allow_disruption) to replace a stack that is in use.
          - >-
            For example C({stack: doca, version: "3.2.3"}).
        type: raw
        default: {}
      rdma_stack_allow_reboot:
        description: Consent to one reboot, which happens only if another driver runs than the installed one.
        type: bool
        default: false
      rdma_stack_reboot_timeout:
        description: Seconds to wait for the host to return from that reboot.
        type: int
        default: 1200
