galaxy_info:
  author: fabricops
  description: Prove that the fabric works, and say what is wrong if it does not
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
