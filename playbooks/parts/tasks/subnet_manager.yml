- name: Change the subnet manager
  vars:
    _fabric_orders: "{{ lookup('fabricops.rdma._run', 'orders', _fabric_stage, inventory_hostname) }}"
  block:
    - name: Run the subnet manager, or none
      ansible.builtin.import_role:
        name: fabricops.rdma.subnet_manager
        tasks_from: managers
        rolespec_validate: false
      vars:
        subnet_manager_opensm: "{{ _fabric_orders.modules.opensm | default(false) }}"
        subnet_manager_opa_fm: "{{ _fabric_orders.modules.opa_fm | default(false) }}"
        # The play's batches see to that.
        subnet_manager_one_at_a_time: false
  rescue:
    - name: Keep the failure for the report
      ansible.builtin.import_tasks: ../../../roles/rdma_verify/tasks/note_failure.yml
