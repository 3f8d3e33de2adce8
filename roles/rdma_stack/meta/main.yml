galaxy_info:
  author: fabricops
  description: Install the inbox, MLNX_OFED or DOCA-OFED stack
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
