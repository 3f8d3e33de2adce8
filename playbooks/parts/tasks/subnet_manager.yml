- name: Note the subnet manager's work
  fabricops.rdma._step:
    step: tried
    modules: [opensm, opa_fm]

- name: Run the subnet manager, or none
  ansible.builtin.import_role:
    name: fabricops.rdma.subnet_manager
  vars:
    subnet_manager_opensm: "{{ _fabric_work.modules.opensm | default(false) }}"
    subnet_manager_opa_fm: "{{ _fabric_work.modules.opa_fm | default(false) }}"
    # The play's batches see to that.
    subnet_manager_one_at_a_time: false
