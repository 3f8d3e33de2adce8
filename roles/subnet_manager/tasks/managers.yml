# module_defaults is the safe way to hand a module a mapping as its options.
- name: Configure opensm
  fabricops.rdma.opensm:
  module_defaults:
    fabricops.rdma.opensm: >-
      {{ subnet_manager_opensm
         | fabricops.rdma._options('opensm', _subnet_manager_previews, _subnet_manager_preview | default({})) or {} }}
  vars:
    _fabric_role: subnet_manager
    _subnet_manager_previews: >-
      {{ ansible_play_hosts_all | map('extract', hostvars) | selectattr('_subnet_manager_preview', 'defined')
         | map(attribute='_subnet_manager_preview') | list if _subnet_manager_preview.changes is defined else [] }}
  when: subnet_manager_opensm | fabricops.rdma._options('opensm') is not false
  # Two subnet managers never restart at once.
  throttle: "{{ 1 if subnet_manager_one_at_a_time | bool else 0 }}"
  register: subnet_manager_opensm_result

- name: Configure the Omni-Path fabric manager
  fabricops.rdma.opa_fm:
  module_defaults:
    fabricops.rdma.opa_fm: "{{ subnet_manager_opa_fm | fabricops.rdma._options('opa_fm') or {} }}"
  vars:
    _fabric_role: subnet_manager
  when: subnet_manager_opa_fm | fabricops.rdma._options('opa_fm') is not false
  throttle: "{{ 1 if subnet_manager_one_at_a_time | bool else 0 }}"
  register: subnet_manager_opa_fm_result
