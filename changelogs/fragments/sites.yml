minor_changes:
  - A host uses those of a network's ``rails`` or ``bond`` that its ``fabric_ports`` defines. A name there may stand for a list of ports, or for ports by card model and rate.
  - A network may be rails without a subnet, or a ``tenant``. Planes and networks take ``thresholds``, and groups ``fabric_thresholds``.
  - "``fabric_host_number`` may come from the host's name or from DNS."
  - The model's problems are told once for each cause, and ``plan`` shows each kind of host. New warnings are ``tenant_not_isolated`` and ``opensm_options_unused``.
  - A plane may name a ``ufm``, which then gets its partitions over REST.
  - "``discover`` writes groups and ranges, planes, ports by kind of card, and a rule for the addresses with only the exceptions in ``host_vars``."
  - ipoib - ``exact_pkey`` keeps a network on the default partition while another key is at index 0.
  - ipoib - on a host that has no interfaces yet, check mode shows the addresses, MTU and back end to come.
  - rdma_facts - each device has its ``product``.
bugfixes:
  - Putting a partition at index 0, or raising a partition's MTU, could cut traffic. Both now wait for ``fabric_allow_disruption``.
  - Two ``indx0`` keys or two interface names on one port, a datagram MTU above 4092 under the collection's opensm, and a multicast or loopback subnet are refused.
  - A port is no longer blamed for a result with a partner whose link is slower.
