namespace: fabricops
name: rdma
version: 1.1.0
readme: README.md
authors:
  - fabricops
description: Provision InfiniBand and RDMA fabrics from one description, and prove that traffic flows.
license:
  - GPL-3.0-or-later
tags: [infrastructure, linux, networking, infiniband, rdma, hpc]
repository: https://github.com/fabricops/rdma
issues: https://github.com/fabricops/rdma/issues
build_ignore:
  - .*
  - "*.tar.gz"
  - "*/__pycache__"
  - Makefile
  - pyproject.toml
  - changelogs/.plugin-cache.yaml
  - extensions
  - fabric-output
  - tests
