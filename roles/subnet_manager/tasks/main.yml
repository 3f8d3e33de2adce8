# module_defaults hands each module its options whole, so that it rejects a misspelt one.
- name: Configure opensm
  fabricops.rdma.opensm:
  module_defaults:
    fabricops.rdma.opensm: "{{ subnet_manager_opensm | fabricops.rdma._options('opensm') or {} }}"
  when: subnet_manager_opensm | fabricops.rdma._options('opensm') is not false
  # Two subnet managers never restart at once.
  throttle: "{{ 1 if subnet_manager_one_at_a_time | bool else 0 }}"
  register: subnet_manager_opensm_result

- name: Configure the Omni-Path fabric manager
  fabricops.rdma.opa_fm:
  module_defaults:
    fabricops.rdma.opa_fm: "{{ subnet_manager_opa_fm | fabricops.rdma._options('opa_fm') or {} }}"
  when: subnet_manager_opa_fm | fabricops.rdma._options('opa_fm') is not false
  throttle: "{{ 1 if subnet_manager_one_at_a_time | bool else 0 }}"
  register: subnet_manager_opa_fm_result
