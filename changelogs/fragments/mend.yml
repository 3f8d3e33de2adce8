minor_changes:
  - upgrade - rolls new LNet networks on hosts that have Lustre mounted, by the drain's unmount or by a reboot.
  - kernel_modules, hca_config and lnet - the results ``awaited_parameters``, ``differing_parameters``, ``awaiting_power_cycle`` and ``blocking_mounts`` say what is not loaded yet.
