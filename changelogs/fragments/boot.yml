minor_changes:
  - ipoib - the boot waits up to ``boot_wait`` seconds (``fabric_boot_wait``, by default 300) for the fabric's interfaces, before
    ``network-online.target`` and remote mounts. Hosts that are running get this without an interruption.
  - ipoib - P_Key children and connected mode work under systemd-networkd and netplan before systemd 250, as on Ubuntu 22.04 and DGX OS 6.
bugfixes:
  - ipoib - with cloud-init, SSH and the subnet manager no longer wait two minutes for a port that has no carrier.
  - ipoib - NetworkManager keeps the addresses while a switch restarts.
  - ipoib - a rail without a carrier no longer takes the traffic of a subnet that it shares with other rails.
