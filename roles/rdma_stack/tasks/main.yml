# module_defaults is the safe way to hand a module a mapping as its options.
- name: Install the stack, and load it
  module_defaults:
    fabricops.rdma.rdma_stack: "{{ rdma_stack_options | fabricops.rdma._options('rdma_stack') or {} }}"
  vars:
    _fabric_role: rdma_stack
    _fabric_reboots: "{{ rdma_stack_allow_reboot | bool }}"
  block:
    - name: Install the RDMA stack
      fabricops.rdma.rdma_stack:
      when: rdma_stack_options | fabricops.rdma._options('rdma_stack') is not false
      register: rdma_stack_result

    - name: See that the host would come back with the new driver
      fabricops.rdma.__converge:
        may_reboot: true
        reboot_due: true
        skip_checks: "{{ (rdma_stack_options | fabricops.rdma._options('rdma_stack')).skip_checks | default([]) }}"
      when:
        - rdma_stack_allow_reboot | bool
        - rdma_stack_result.reboot_required | default(false)
      register: _rdma_stack_run

    - name: Load the new driver by a reboot
      when: _rdma_stack_run.reboots | default(false)
      block:
        - name: Reboot
          ansible.builtin.reboot:
            reboot_timeout: "{{ rdma_stack_reboot_timeout }}"

        - name: Confirm that the new driver runs
          fabricops.rdma.rdma_stack:
          register: rdma_stack_rebooted
          failed_when: rdma_stack_rebooted is failed or rdma_stack_rebooted.reboot_required
          when: not ansible_check_mode
