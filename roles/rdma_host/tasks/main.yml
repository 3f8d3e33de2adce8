# The order of the modules, and which of them may ask for the reboot, are in plugins/module_utils/_subjects/table.py.
- name: Set up the host
  vars:
    _fabric_role: rdma_host
  block:
    - name: Set up the adapters, kernel modules, udev rules and limits
      fabricops.rdma.__converge:
        may_reboot: "{{ rdma_host_allow_reboot | bool }}"
        reboot_due: "{{ rdma_host_reboot_due | bool }}"
      register: _rdma_host_run

    - name: Reboot once for all that waits for it
      ansible.builtin.include_tasks: reboot.yml
      when: _rdma_host_run.reboots | default(false) and _rdma_host_run is not failed
  always:
    - name: Register each module's result
      ansible.builtin.set_fact:
      module_defaults:
        ansible.builtin.set_fact: "{{ _rdma_host_run.registers }}"
      when: _rdma_host_run.registers is defined
