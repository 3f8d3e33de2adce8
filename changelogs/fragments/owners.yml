minor_changes:
  - A network's ``zone`` puts its interfaces into a firewalld zone, on every back end.
  - ipoib - wicked is a back end, for SLES 15.
  - ipoib - the settings that adoption would drop are named before consent is given, and again in the result.
  - A test that firewalld keeps out gives one ``firewall_closed`` finding.
  - The playbooks use a newer Python that is installed where the default one is too old, or name the package.
bugfixes:
  - ipoib - a NetworkManager that is told to leave a port alone is passed over, or refused with the file that says so.
  - ipoib - a site's configuration is also found by netplan's ``match`` and ``set-name``, by a networkd file's address or path, and in files that ``nmcli`` does not list.
  - ipoib - adoption keeps an ifcfg file's zone, and the name that a netplan entry gave the port.
  - protocols - with nfs-utils before 2.5.3 the NFS server listens on RDMA after a reboot too.
