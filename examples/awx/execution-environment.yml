# ansible-galaxy collection build --output-path examples/awx, then here: ansible-builder build --tag fabric
version: 3
images:
  base_image:
    name: fedora:latest
dependencies:
  python_interpreter:
    package_system: python3
  ansible_core:
    package_pip: ansible-core>=2.16
  ansible_runner:
    package_pip: ansible-runner
  system:
    - openssh-clients
  galaxy:
    collections:
      - name: collections/fabricops-rdma-2.0.0.tar.gz
        type: file
additional_build_files:
  - src: fabricops-rdma-2.0.0.tar.gz
    dest: collections
