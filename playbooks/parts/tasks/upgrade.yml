- name: Check the standby before the drain
  ansible.builtin.import_tasks: check_standby.yml

- name: Take the host out of service
  when: lookup('fabricops.rdma._run', 'may_go_ahead', 'upgrade', inventory_hostname)
  block:
    - name: Mark the host as unfinished
      fabricops.rdma.__step:
        step: mark_host
        state: present

    - name: Drain the host
      ansible.builtin.include_tasks:
        file: "{{ lookup('fabricops.rdma._run', 'drain_tasks') }}"
        apply:
          # A drain that loses its connection must not count as finished.
          ignore_unreachable: false
      when: lookup('fabricops.rdma._run', 'drain_tasks') != ''
  rescue:
    - name: Keep the failure for the report
      fabricops.rdma.__step:
        step: note_failed_task
        stage: upgrade
        in_rescue: true
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}

- name: Check the standby again, since a drain can take a day
  ansible.builtin.import_tasks: check_standby.yml

- name: Change the stack
  vars:
    _fabric_stage: upgrade
    _fabric_orders: "{{ lookup('fabricops.rdma._run', 'orders', 'upgrade', inventory_hostname) }}"
  block:
    - name: Flash the firmware
      fabricops.rdma.hca_firmware:
      module_defaults:
        fabricops.rdma.hca_firmware: "{{ _fabric_orders.modules.hca_firmware | default({}) }}"
      when: "'hca_firmware' in _fabric_orders.modules"

    - name: Install the stack, and load it
      ansible.builtin.import_role:
        name: fabricops.rdma.rdma_stack
        rolespec_validate: false
      vars:
        rdma_stack_options: "{{ _fabric_orders.modules.rdma_stack | default(false) }}"
        rdma_stack_allow_reboot: "{{ _fabric_orders.allow_reboot }}"
  rescue:
    - name: Keep the failure for the report
      ansible.builtin.import_tasks: ../../../roles/rdma_verify/tasks/note_failure.yml

- name: See what the new driver lacks
  ansible.builtin.import_tasks: ../../../roles/rdma_verify/tasks/survey.yml
  tags: [always]

- name: Set up the host again
  ansible.builtin.import_tasks: host.yml

- name: Set up the subnet manager again
  ansible.builtin.import_tasks: subnet_manager.yml
  vars:
    _fabric_stage: subnet_manager

- name: Set up the interfaces again
  ansible.builtin.import_tasks: ipoib.yml

- name: Tell the jobs of the devices again
  ansible.builtin.import_tasks: consumers.yml

- name: See the result
  ansible.builtin.import_tasks: ../../../roles/rdma_verify/tasks/survey.yml
  tags: [always]
