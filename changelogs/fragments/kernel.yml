bugfixes:
  - kernel_modules - the initramfs is rebuilt when the parameters of a module in it change or go, so that a reboot
    applies them. The first run also mends an image that is stale already.
  - kernel_modules - on a kernel without its RDMA modules, check mode defers them, and the error no longer blames a name.
  - udev_rules - on a host with several ports, names such as ``ib0`` reach the right port at each boot, whatever the
    kernel's order. A name that another tool's rule or several drivers leave to chance is pending.
  - sriov - mlx5's virtual functions on Ethernet get a MAC address, and so the node GUID that RDMA-CM needs. One that is
    in use waits for ``allow_disruption``.
  - hosts_file - the names survive a reboot where cloud-init has ``manage_etc_hosts``.
  - boot_image, rdma_stack - a rebuilt initramfs reaches the boot loaders that keep a copy, such as Proxmox's.
breaking_changes:
  - udev_rules - no IPoIB port is renamed to a name such as ``eth0``, which an Ethernet card may get first at boot. A
    port that has one keeps it, and is pending. Choose another name, such as ``ibr0``, and run with
    ``allow_disruption``.
