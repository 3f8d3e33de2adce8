namespace: fabricops
name: rdma
version: 2.0.0
readme: README.md
authors:
  - fabricops
description: Provision InfiniBand and RDMA fabrics from one description, and prove that traffic flows.
license:
  - GPL-3.0-or-later
tags: [infrastructure, linux, networking, infiniband, rdma, hpc]
# Galaxy requires this key. The address is a reserved one, until the collection has a home.
repository: https://example.org/fabricops/rdma
build_ignore:
  - .*
  - "*.tar.gz"
  - "*/__pycache__"
  - Makefile
  - build
  - pyproject.toml
  - changelogs/.plugin-cache.yaml
  - extensions
  - fabric-output
  - tests
