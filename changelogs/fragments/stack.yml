minor_changes:
  - rdma_stack - DOCA 2.6 and later is upgraded in place from a repository. A wider profile or a new kernel needs no uninstall either.
  - rdma_stack - DOCA's profile ``host-basic`` is accepted.
  - rdma_stack - refuses a ConnectX-4 with DOCA after 2.9, a ConnectX-8 with MLNX_OFED or DOCA up to 2.9, and a BlueField-3 with MLNX_OFED. A host that has the version already is not affected.
  - rdma_stack - refuses to leave NVIDIA's stack while a subnet manager's partitions file has ``ALL_VCAS``.
  - rdma_stack - on EL, refuses a change of stack after which the site's own opensm would not find its files.
bugfixes:
  - rdma_stack - DOCA's default key is the one that NVIDIA has signed with since 2026. The retired one is still trusted where the mirror has it.
  - rdma_stack - on EL and SUSE, packages that NVIDIA's scripts would remove for their name, such as OpenHPC's MPI, need ``allow_removal``. They are no longer held from updates as the vendor's.
  - rdma_stack - installing DOCA's profile ``roce`` no longer runs the firmware updater.
  - rdma_stack - everything that came from the vendor's repository is held from updates, and needs no ``allow_removal`` later.
  - DOCA is recognised without ``ofed_info``, which 4.0 lacks.
  - rdma_stack - on EL, ``dkms`` no longer brings a part of a newer kernel, a missing EPEL is named, and the Perl modules of MLNX_OFED's installer are installed first.
  - rdma_stack - a subnet manager that runs from ``/etc/init.d/opensmd`` is enabled and started again after a change of stack.
  - rdma_stack - installs the right headers for SUSE's, 64k and UEK kernels.
  - rdma_stack - the Secure Boot check follows DKMS's ``mok_certificate``, says how to make a missing key, and skips a profile that has no modules.
  - rdma_stack, hca_config - a card that carries the management connection through Open vSwitch is recognised. Its driver is not restarted, and an item for all cards spares it.
  - rdma_stack - where an NFS server on RDMA or another user keeps a module from being unloaded, a reboot is pending and the task no longer fails.
  - rdma_stack - of several DKMS builds of a dependent module, the installed version is rebuilt, not the first by name.
  - rdma_stack - the check of the kernel that boots next follows ``/etc/default/grub.d`` and the order of GRUB's menu.
