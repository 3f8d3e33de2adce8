minor_changes:
  - "``drift`` says whether a host would survive a reboot, and ``site`` lists the same as pending. Both name another file, kernel argument, mask or drop-in that bars a module, lowers memlock, stops a unit or overrules the network's files."
  - ipoib - ``neighbours`` sizes the kernel's neighbour tables. ``site`` fills it in from the model.
  - ipoib - an address that is not in the model is listed as pending, unless a failover service runs. It is still left alone.
  - opensm - a daemon that runs with other arguments, or started before its file was changed by hand, is restarted with ``allow_disruption``.
bugfixes:
  - memlock - a later file in ``system.conf.d`` is named, and no longer fails the module.
  - kernel_modules - a file that sorts after the collection's is no longer said to be overridden by it.
  - ipoib - a NetworkManager profile that has another owner or is limited to one user, and a bond that monitors no link, are mended.
