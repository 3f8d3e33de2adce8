minor_changes:
  - Every report counts the ports that are proven, failed and untested. An untested port is the error ``port_untested``, which can be waived.
  - Ports without addresses, a bond's spares and routed RoCE ports are tested. Without a model, a card, link or address that like hosts have is expected.
  - "``verify`` names lost packets, slow paths, failing TCP, wrong routes, rules and neighbours, a neighbour table that is too small, keys that a host should not hold, limited members that reach each other, a silent subnet manager and a fallback from the routing engine."
  - Bandwidth is held to ``min_bandwidth_of_rate``, and a PCIe link that cannot carry its port's rate is an error.
  - link_test - new tests ``tcp``, ``query`` and ``isolation``, and the option ``paths``. perftest takes a key's index, a traffic class and a service level.
bugfixes:
  - Ports to a host's NVSwitches, and the second device of an XDR port, are no longer taken for ports of the fabric.
  - Hosts with a tenant's key at index 0 were taken for limited members, and not tested.
  - A management key, or a virtual function, no longer gives ``no_subnet_manager``, which now hides findings only on its own plane.
  - Of two interfaces with one RoCE address, the one with the subnet is tested.
  - rdma_facts - ``lid`` and ``sm_lid`` are null until a subnet manager has set them.
