bugfixes:
  - With another key at index 0, an ifupdown host lost the default partition's network at a boot, unless the subnet
    manager had configured its port before ``ifup`` ran. A unit now makes ``ib0.ffff`` whenever the manager comes. The
    next ``site`` installs it, with no interruption.
  - NetworkManager's unit for the same purpose never started on a port that udev renames, and did not activate
    the child that it made.
  - Under ifupdown2, ``ib0.ffff`` came back from a boot in datagram mode although its network is connected.
  - Under netplan, a bond on the default partition could not be set up once one of its ports had another key at index 0.
  - Under systemd-networkd and netplan, a bond could come back from a boot without its addresses or routes. A bond with
    fixed addresses now ignores IPv6 router advertisements, whose DHCPv6 client was the cause.
  - A host that cannot have ``ib0.ffff``, as under wicked or with too long an interface name, was refused only after
    ``indx0`` had cut it off from the default partition's network. That is now refused before the key moves. The
    ``ipoib`` module refuses ``exact_pkey`` there.
