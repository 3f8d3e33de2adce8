galaxy_info:
  author: fabricops
  description: Wait for the ports and configure IPoIB
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
