argument_specs:
  main:
    short_description: Wait for the ports and configure IPoIB
    description:
      - >-
        Gives the InfiniBand ports their IP interfaces in the host's own network configuration, and tells other
        programs of them. It comes after the roles C(rdma_host) and C(subnet_manager).
      - >-
        Registers C(ipoib_result), and the other modules' results as in C(ipoib_boot_image_result). What waits
        for consent or a reboot is a warning that names the variable to set.
      - >-
        In a variable that holds a module's options, V(true) gives the module's defaults, and V(false) or null
        leaves that subject alone.
      - C(roles/ipoib/README.md) in the collection has whole plays to copy.
    author: fabricops (@fabricops)
    options:
      ipoib_options:
        description:
          - The host's IPoIB interfaces.
          - >-
            It holds the options of M(fabricops.rdma.ipoib). C(networks) lists all of the host's, each with a
            C(name), its C(addresses), and perhaps C(pkey), C(mtu), C(port), C(bond) or C(rails). Changing an
            address needs C(allow_disruption), and replacing another tool's configuration C(adopt).
          - >-
            For example C({networks: [{name: ib, addresses: [10.20.0.1/24]}]}).
        type: raw
        required: true
      ipoib_wait:
        description: Whether to wait first until a subnet manager has made the networks' ports Active.
        type: bool
        default: true
      ipoib_wait_timeout:
        description: Seconds to wait for those ports.
        type: int
        default: 120
      ipoib_boot_image:
        description:
          - Brings IPoIB up in the initramfs, for a root file system on the fabric.
          - >-
            It holds the options of M(fabricops.rdma.boot_image). The main ones are C(address), C(port), C(pkey)
            and C(write_boot_loader).
          - >-
            For example C({address: 10.21.0.7/16, pkey: 0x8002}).
        type: raw
        default: false
      ipoib_job_config:
        description:
          - >-
            Tells NCCL and UCX which devices and partition the jobs use. By default that is the cabled port, in
            the default partition.
          - >-
            It holds the options of M(fabricops.rdma.job_config). The main ones are C(ports), C(pkey), C(bootstrap)
            and C(libraries).
          - >-
            For example C({pkey: 0x8010, libraries: [nccl]}).
        type: raw
        default: false
        version_added: 1.1.0
      ipoib_lnet:
        description:
          - Puts Lustre's LNet on the interfaces.
          - >-
            It holds the options of M(fabricops.rdma.lnet). Each of its C(nets) has the C(network) from O(ipoib_options),
            and LNet's name C(net). Restarting LNet needs C(allow_disruption).
          - A bare list, or one of its items, stands for C(nets).
          - >-
            For example C({network: storage, net: o2ib1}).
        type: raw
        default: false
        version_added: 1.1.0
      ipoib_hosts_file:
        description:
          - Keeps names for the fabric's addresses in C(/etc/hosts).
          - >-
            It holds the options of M(fabricops.rdma.hosts_file). Each of its C(lines) is an address and its names.
            Changing or removing a name needs C(allow_disruption).
          - >-
            For example C({lines: [10.21.0.1 oss1-ib0]}).
        type: raw
        default: false
        version_added: 1.1.0
