galaxy_info:
  author: fabricops
  description: Set up a host's adapters, kernel modules, udev rules and limits
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
