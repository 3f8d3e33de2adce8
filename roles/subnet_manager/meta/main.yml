galaxy_info:
  author: fabricops
  description: Run opensm or the Omni-Path fabric manager
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
