- name: Wait for the ports to be Active
  fabricops.rdma.port_wait:
    networks: "{{ (ipoib_options | fabricops.rdma._options('ipoib')).networks }}"
    timeout: "{{ ipoib_wait_timeout }}"
  environment:
    FABRICOPS_RDMA_CALLER: role
  when:
    - ipoib_wait | bool
    - (ipoib_options | fabricops.rdma._options('ipoib')).networks | default([]) | length > 0
    - (ipoib_options | fabricops.rdma._options('ipoib')).state | default('present') != 'absent'

# module_defaults is the safe way to hand a module a mapping as its options.
- name: Configure the interfaces
  fabricops.rdma.ipoib:
  module_defaults:
    fabricops.rdma.ipoib: "{{ ipoib_options | fabricops.rdma._options('ipoib') or {} }}"
  vars:
    _fabric_role: ipoib
  when: ipoib_options | fabricops.rdma._options('ipoib') is not false
  register: ipoib_result

# These modules and their order are in plugins/module_utils/_subjects/table.py.
- name: Change what uses the interfaces
  block:
    - name: Configure the boot image, NCCL, UCX, LNet and /etc/hosts
      fabricops.rdma.__converge:
      vars:
        _fabric_role: ipoib
      register: _ipoib_run
  always:
    - name: Register each module's result
      ansible.builtin.set_fact:
      module_defaults:
        ansible.builtin.set_fact: "{{ _ipoib_run.registers }}"
      when: _ipoib_run.registers is defined
