- name: Change the host
  vars:
    _fabric_stage: host
    _fabric_orders: "{{ lookup('fabricops.rdma._run', 'orders', 'host', inventory_hostname) }}"
  block:
    - name: Install the RDMA stack
      fabricops.rdma.rdma_stack:
      module_defaults:
        fabricops.rdma.rdma_stack: "{{ _fabric_orders.modules.rdma_stack | default({}) }}"
      when: "'rdma_stack' in _fabric_orders.modules"
      register: rdma_stack_result
      tags: [stack]

    - name: Set up the kernel modules, udev rules and limits
      fabricops.rdma.__step:
        step: change
        stage: host
        may_reboot: true
        reboot_due: "{{ rdma_stack_result.reboot_required | default(false) }}"
      register: _fabric_change
      tags: [host]

    - name: Reboot once for all that waits for it
      ansible.builtin.include_tasks: reboot.yml
      when: _fabric_change.reboots | default(false)
      tags: [host]
  rescue:
    - name: Keep the failure for the report
      ansible.builtin.import_tasks: ../../../roles/rdma_verify/tasks/note_failure.yml
