bugfixes:
  - Under systemd-networkd and netplan, a running bond that has addresses or routes from IPv6 router advertisements keeps
    them until the next boot. networkd cannot heed routers on a bond that it has made, so after a boot it never had them.
  - Under systemd-networkd and netplan, DHCP on a bond is refused by name, since networkd gets no lease on a bond that it
    has made. Before, the run waited and rolled back, and an image was built that came up without the address.
