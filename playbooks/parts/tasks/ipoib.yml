- name: Change the interfaces
  vars:
    _fabric_stage: ipoib
    _fabric_orders: "{{ lookup('fabricops.rdma._run', 'orders', 'ipoib', inventory_hostname) }}"
  block:
    - name: Configure the interfaces
      fabricops.rdma.ipoib:
      module_defaults:
        fabricops.rdma.ipoib: "{{ _fabric_orders.modules.ipoib | default({}) }}"
      when: "'ipoib' in _fabric_orders.modules"
      register: ipoib_result
  rescue:
    - name: Keep the failure for the report
      ansible.builtin.import_tasks: ../../../roles/rdma_verify/tasks/note_failure.yml
