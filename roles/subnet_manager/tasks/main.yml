# An opensm without `instances` starts beside the play's other ones, but takes no fabric from a stranger.
- name: Find the port for opensm
  fabricops.rdma.opensm:
  module_defaults:
    # Without the keys: Ansible hides a key's digits wherever they occur, and a key such as 1 is in most GUIDs.
    fabricops.rdma.opensm: "{{ (subnet_manager_opensm | fabricops.rdma._options('opensm') or {}) | combine({'keys': {}}) }}"
  vars:
    _fabric_role: subnet_manager
    _fabric_is_a_preview: true
  when:
    - subnet_manager_opensm.instances is not defined
    - subnet_manager_opensm | fabricops.rdma._options('opensm') is not false
  check_mode: true
  diff: false
  changed_when: false
  register: _subnet_manager_preview

- name: Run the subnet managers
  ansible.builtin.import_tasks: managers.yml

# The last host knows of all the others, also with `serial`.
- name: Say if no host runs a subnet manager
  ansible.builtin.debug:
    msg: >-
      No host of this play sets subnet_manager_opensm, so this role starts no subnet manager.
      Unless a switch or another host runs one, set subnet_manager_opensm: true on one host.
  when:
    - inventory_hostname == ansible_play_hosts | last
    - >-
      ansible_play_hosts_all | map('extract', hostvars) | selectattr('subnet_manager_opensm_result', 'defined')
      | rejectattr('subnet_manager_opensm_result', 'skipped') | list | length == 0
    - >-
      ansible_play_hosts_all | map('extract', hostvars) | selectattr('subnet_manager_opa_fm_result', 'defined')
      | rejectattr('subnet_manager_opa_fm_result', 'skipped') | list | length == 0
    # A host that has dropped out of the play has no result.
    - >-
      ansible_play_hosts_all | difference(ansible_play_hosts) | map('extract', hostvars)
      | selectattr('subnet_manager_opensm', 'defined') | selectattr('subnet_manager_opensm') | list | length == 0
