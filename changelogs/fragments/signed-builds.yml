bugfixes:
  - rdma_stack - a cached build that is unsigned, or signed with another certificate, is no longer installed where a signed one is asked for.
  - rdma_stack - under Secure Boot, the installed modules' signatures are read before a restart or reboot, and a driver that
    the kernel would reject fails the host.
