- name: Check the standby before the drain
  ansible.builtin.import_tasks: check_standby.yml

- name: Take the host out of service
  block:
    - name: Mark the host as unfinished
      fabricops.rdma.__step:
        step: mark_host
        state: present
      when: lookup('fabricops.rdma._run', 'may_take_out_of_service', inventory_hostname)

    - name: Drain the host
      ansible.builtin.include_tasks:
        file: "{{ lookup('fabricops.rdma._run', 'drain_tasks') }}"
        apply:
          # A drain that loses its connection must not count as finished.
          ignore_unreachable: false
      when:
        - lookup('fabricops.rdma._run', 'drain_tasks') != ''
        - lookup('fabricops.rdma._run', 'may_go_ahead', inventory_hostname)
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

- name: Let the site update the host
  block:
    - name: Update the host
      ansible.builtin.include_tasks:
        file: "{{ lookup('fabricops.rdma._run', 'update_tasks') }}"
        apply:
          ignore_unreachable: false
      when:
        - lookup('fabricops.rdma._run', 'update_tasks') != ''
        - lookup('fabricops.rdma._run', 'may_go_ahead', inventory_hostname)

    - name: Note that the host may now be interrupted
      fabricops.rdma.__step:
        step: note_turn
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}
      when: lookup('fabricops.rdma._run', 'may_go_ahead', inventory_hostname)
  rescue:
    - name: Keep the failure for the report
      fabricops.rdma.__step:
        step: note_failed_task
        stage: upgrade
        in_rescue: true
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}

- name: Check the standby again after the site's updates
  ansible.builtin.import_tasks: check_standby.yml
  when: lookup('fabricops.rdma._run', 'update_tasks') != ''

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

    - name: Install the stack, for the kernel that will boot too
      fabricops.rdma.rdma_stack:
      module_defaults:
        fabricops.rdma.rdma_stack: "{{ _fabric_orders.modules.rdma_stack | default({}) }}"
      when: "'rdma_stack' in _fabric_orders.modules"
  rescue:
    - name: Keep the failure for the report
      ansible.builtin.import_tasks: ../../../roles/rdma_verify/tasks/note_failure.yml

- name: See what waits for a reboot
  ansible.builtin.import_tasks: ../../../roles/rdma_verify/tasks/survey.yml
  tags: [always]

- name: Prepare LNet for the reboot
  vars:
    _fabric_stage: consumers
  block:
    - name: Write LNet's networks, if only the reboot can load them
      fabricops.rdma.__step:
        step: write_lnet_for_the_reboot
  rescue:
    - name: Keep the failure for the report
      ansible.builtin.import_tasks: ../../../roles/rdma_verify/tasks/note_failure.yml

- name: Set up the host, with one reboot for all
  ansible.builtin.import_tasks: host.yml

- name: See what the new driver lacks
  ansible.builtin.import_tasks: ../../../roles/rdma_verify/tasks/survey.yml
  tags: [always]

- name: Set up the host again
  ansible.builtin.import_tasks: host.yml
  when: not ansible_check_mode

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
