ancestor: null
releases:
  1.0.0:
    changes:
      release_summary: The first release.
    fragments:
    - 1.0.0.yml
    modules:
    - description: Private to the collection's playbooks and roles
      name: _step
      namespace: ''
    - description: Bring up IPoIB in early boot
      name: boot_image
      namespace: ''
    - description: Tell in one call how a host differs from what is wanted
      name: drift_info
      namespace: ''
    - description: Set an NVIDIA adapter's firmware settings
      name: hca_config
      namespace: ''
    - description: Configure IPoIB interfaces
      name: ipoib
      namespace: ''
    - description: Load RDMA kernel modules, now and at boot
      name: kernel_modules
      namespace: ''
    - description: Send test traffic over the fabric
      name: link_test
      namespace: ''
    - description: Set the locked\-memory limit for logins and services
      name: memlock
      namespace: ''
    - description: Run the Omni\-Path fabric manager
      name: opa_fm
      namespace: ''
    - description: Run opensm on this host, or make sure that it does not run
      name: opensm
      namespace: ''
    - description: Wait for RDMA ports to become Active
      name: port_wait
      namespace: ''
    - description: Enable storage protocols over RDMA
      name: protocols
      namespace: ''
    - description: Gather facts about RDMA adapters, ports and interfaces
      name: rdma_facts
      namespace: ''
    - description: Install the inbox, MLNX\_OFED or DOCA\-OFED stack
      name: rdma_stack
      namespace: ''
    - description: Set a RoCE port's version, ToS, flow control and ECN
      name: roce
      namespace: ''
    - description: Add Soft\-RoCE and Soft\-iWARP links
      name: soft_rdma
      namespace: ''
    - description: Make virtual functions with stable GUIDs
      name: sriov
      namespace: ''
    - description: Read an InfiniBand subnet's switches, adapters and cables
      name: topology_info
      namespace: ''
    - description: Name IPoIB interfaces and RDMA devices, and give access to umad
      name: udev_rules
      namespace: ''
    plugins:
      lookup:
      - description: Private to the collection's playbooks
        name: _run
        namespace: null
    release_date: '2026-12-25'
