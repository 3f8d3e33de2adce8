minor_changes:
  - rdma_stack - a vendor's driver is installed for the kernel that boots next.
    With DKMS that interrupts nothing. Prebuilt modules that this kernel lacks fail the host.
  - rdma_stack - a DKMS driver is built aside first, so one that does not compile leaves the old stack untouched.
    ``trial_build`` in ``skip_checks`` saves that time.
  - rdma_stack - on cloud images of Ubuntu and EL, the inbox stack brings the RDMA modules of the running kernel and of
    later ones. ``drift`` names a kernel that boots next without them.
bugfixes:
  - rdma_stack - DOCA installs with apt beside CUDA's repository, which has another ``mft``.
  - rdma_stack - ``dkms`` comes from the distribution, and is neither held nor removed with DOCA. The next run releases
    it where it is held.
  - rdma_stack - an inbox package that DOCA lacks no longer blocks the install with dnf or zypper, and a failed install
    names the packages that do not fit together.
  - rdma_stack - ``exclude=kernel*`` in dnf's settings no longer keeps out the kernel's headers or ``kernel-mft-dkms``.
  - protocols - on Debian 13, Intel's E810 and Omni-Path cards get their firmware, from ``firmware-intel-misc``.
