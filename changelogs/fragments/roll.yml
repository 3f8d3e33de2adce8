minor_changes:
  - upgrade - rolls a new kernel. In each batch it drains, builds the driver for the kernel that will boot, reboots, tests and resumes.
  - upgrade - ``update_tasks`` in ``fabric_upgrade`` names a task file of the site's that runs on each drained host, to update packages, say. A run that stopped goes on with the hosts that have not had it.
  - upgrade - also rolls module parameters, firmware settings, port types, addresses and whatever else waits for the consent that it is given, with one reboot of a host for all.
  - site - with consent, one host of each kind is rebooted or has its driver restarted first. If its ports do not come back, that is the error ``trial_failed``, and the other hosts keep their drivers as they are.
  - site, drift and upgrade - a host whose root is in memory gets the warning ``root_in_memory``.
bugfixes:
  - No playbook or role reboots a host into a kernel that lacks its RDMA driver, or reboots one whose root is in memory to load what the reboot would throw away.
  - upgrade - leaves a host to ``site`` if its port is not yet in a new partition, if its network gets another subnet, or if another host has its new address. It could leave such a host without a network.
