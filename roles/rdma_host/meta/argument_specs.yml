argument_specs:
  main:
    short_description: Set up a host's adapters, kernel modules, udev rules and limits
    description:
      - >-
        Loads the drivers, lifts the locked-memory limit and sets up the adapters, in the order in which these
        depend on each other, with one reboot at most. It comes after the role C(rdma_stack).
      - >-
        Registers each module's result, as in C(rdma_host_memlock_result). What waits for consent or a reboot
        is a warning that names the variable to set.
      - >-
        In a variable that holds a module's options, V(true) gives the module's defaults, and V(false) or null
        leaves that subject alone.
      - C(roles/rdma_host/README.md) in the collection has whole plays to copy.
    author: fabricops (@fabricops)
    options:
      rdma_host_hca_firmware:
        description:
          - >-
            Holds each card to the firmware that is pinned for its PSID. A card is flashed only with C(allow_flash);
            without it, another version is a warning.
          - >-
            It holds the options of M(fabricops.rdma.hca_firmware). Each of its C(pins) has C(psid) and C(version),
            and for flashing an C(image) on the controller or at a URL, with its C(checksum).
          - A bare list stands for C(pins).
          - >-
            For example C([{psid: MT_0000000838, version: 28.39.1002}]).
        type: raw
        default: false
        version_added: 2.0.0
      rdma_host_hca_config:
        description:
          - Sets an NVIDIA adapter's firmware settings, which hold from the next reboot.
          - >-
            It holds the options of M(fabricops.rdma.hca_config). Each of its C(adapters) may have C(adapter),
            C(port_types), C(virtual_functions), C(boot_rom) and C(settings).
          - A bare list, or one of its items, stands for C(adapters).
          - >-
            For example C({port_types: [infiniband]}).
        type: raw
        default: false
      rdma_host_kernel_modules:
        description:
          - Loads the modules that the host's adapters need, now and at boot.
          - >-
            It holds the options of M(fabricops.rdma.kernel_modules). C(modules) names more to load, and C(options)
            has parameters by module.
          - A bare list stands for C(modules).
          - >-
            For example C({modules: [rpcrdma], options: {ib_ipoib: {send_queue_size: 256}}}).
        type: raw
        default: {}
      rdma_host_udev_rules:
        description:
          - Gives IPoIB interfaces and RDMA devices fixed names, and a group access to the management devices.
          - >-
            It holds the options of M(fabricops.rdma.udev_rules). The main ones are C(interfaces), C(device_naming)
            and C(umad_group). Renaming a working interface needs C(allow_disruption).
          - >-
            For example C({interfaces: [{name: ibfast, port: "0000:41:00.0"}]}).
        type: raw
        default: {}
      rdma_host_memlock:
        description:
          - Sets how much memory logins and services may lock, which RDMA needs. By default there is no limit.
          - >-
            It holds the options of M(fabricops.rdma.memlock). They are C(limit), and C(daemons) for the job daemons
            whose limit is checked.
          - A bare size stands for C(limit).
          - For example C(64G).
        type: raw
        default: {}
      rdma_host_sriov:
        description:
          - >-
            Makes virtual functions with stable GUIDs. The firmware must allow them; see O(rdma_host_hca_config).
          - >-
            It holds the options of M(fabricops.rdma.sriov). Each of its C(adapters) has a C(count), and may name
            an C(adapter).
          - A bare number is the count for every adapter.
          - >-
            For example C({adapter: "0000:41:00.0", count: 4}).
        type: raw
        default: false
      rdma_host_soft_rdma:
        description:
          - Adds Soft-RoCE or Soft-iWARP to Ethernet interfaces, for a host without an RDMA card.
          - >-
            It holds the options of M(fabricops.rdma.soft_rdma). Each of its C(links) has an C(interface), and
            may have a C(type) and a C(name).
          - A bare name, or a list of them, stands for C(links).
          - For example C(eth1).
        type: raw
        default: false
      rdma_host_roce:
        description:
          - Sets the RoCE ports' version, type of service, flow control and ECN.
          - >-
            It holds the options of M(fabricops.rdma.roce). Each of its C(ports) may have C(port), C(lossless),
            C(version), C(tos), C(pfc), C(trust) and C(ecn). What takes a working link down needs C(allow_disruption).
          - A bare list, or one of its items, stands for C(ports).
          - >-
            For example C({ports: [{lossless: true}], allow_disruption: true}).
        type: raw
        default: false
      rdma_host_protocols:
        description:
          - Enables storage protocols over RDMA.
          - >-
            It holds the options of M(fabricops.rdma.protocols). C(initiator) and C(target) each list any of V(nfs),
            V(nvme), V(iser) and V(srp).
          - A bare list stands for C(initiator).
          - >-
            For example C({target: [nvme, nfs]}).
        type: raw
        default: false
      rdma_host_health_check:
        description:
          - >-
            Installs a check that watches the host's ports between runs, writes metrics, and can drain the node
            in Slurm.
          - >-
            It holds the options of M(fabricops.rdma.health_check). The main ones are C(run_from) (V(timer), V(slurm)
            or V(nhc)), C(drain), C(interval) and C(networks).
          - A bare word or list stands for C(run_from).
          - >-
            For example C({drain: true}).
        type: raw
        default: false
        version_added: 1.1.0
      rdma_host_allow_reboot:
        description: >-
          Consent to one reboot, which happens only if new firmware, a firmware setting or a kernel module waits
          for it, or with O(rdma_host_reboot_due).
        type: bool
        default: false
      rdma_host_reboot_due:
        description: >-
          Whether something before this role waits for a reboot too. Set it to C(rdma_stack_result.reboot_required)
          to have one reboot for both roles.
        type: bool
        default: false
      rdma_host_reboot_timeout:
        description: Seconds to wait for the host to return from that reboot.
        type: int
        default: 1200
