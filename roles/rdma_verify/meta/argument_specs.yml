argument_specs:
  main:
    short_description: Prove that the fabric works, and say what is wrong if it does not
    description:
      - Tests the play's hosts with each other, writes the reports, and fails the hosts that have errors.
      - It compares them with the inventory's model if there is one, and otherwise with each other.
      - An option that is unset takes its value from C(fabric_verify). The role needs the linear strategy.
    author: fabricops (@fabricops)
    options:
      rdma_verify_level:
        description: V(quick), V(standard) or V(full). V(standard) if nothing sets it.
        type: raw
      rdma_verify_all_pairs:
        description: Whether to test every pair of hosts.
        type: raw
      rdma_verify_duration:
        description: Seconds for each bandwidth test.
        type: raw
      rdma_verify_thresholds:
        description: Limits for bandwidth, latency, link rate and locked memory.
        type: raw
      rdma_verify_waivers:
        description: Codes of findings that do not fail the run, or mappings of C(code), C(hosts) and C(reason).
        type: raw
      rdma_verify_topology_baseline:
        description: An earlier topology on the controller.
        type: path
      rdma_verify_ibdiagnet:
        description: Whether to run ibdiagnet too.
        type: raw
      rdma_verify_output_dir:
        description: Where the reports go on the controller.
        type: path
