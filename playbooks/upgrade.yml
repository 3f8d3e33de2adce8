# Rolls a new stack or kernel, and whatever else interrupts a host, through the fleet in batches, and stops at the first that fails.
- name: Plan
  ansible.builtin.import_playbook: parts/plan.yml
  vars:
    _fabric_playbook: upgrade

- name: Find what differs
  ansible.builtin.import_playbook: parts/survey.yml

- name: Prepare the upgrade
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_that_answered') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  any_errors_fatal: false
  tags: [always]
  tasks:
    - name: Choose the batches
      fabricops.rdma.__step:
        step: choose_batches
      run_once: true # noqa: run-once[task]
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}

- name: Upgrade a batch
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_to_change', 'upgrade') }}"
  serial: "{{ lookup('fabricops.rdma._run', 'batch_sizes', 'upgrade') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  any_errors_fatal: false
  become: true
  ignore_unreachable: true
  vars:
    _fabric_interrupted_in: upgrade
  tasks:
    - name: Stop unless the batch before is back in service
      ansible.builtin.meta: end_play
      when: not lookup('fabricops.rdma._run', 'may_begin_a_batch')

    - name: Begin the batch
      fabricops.rdma.__step:
        step: begin_batch
      run_once: true # noqa: run-once[task]
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}

    - name: Upgrade the host
      ansible.builtin.import_tasks: parts/tasks/upgrade.yml
      vars:
        _fabric_wait: 120
        _fabric_await_manager: true

    - name: Pair the batch with hosts outside it
      fabricops.rdma.__step:
        step: schedule_batch
      run_once: true # noqa: run-once[task]
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}

    - name: Send pings
      ansible.builtin.import_tasks: ../roles/rdma_verify/tasks/pings.yml

    - name: Judge the batch
      fabricops.rdma.__step:
        step: judge_batch
      run_once: true # noqa: run-once[task]
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}

    - name: Stop, and leave a failed batch drained
      ansible.builtin.meta: end_play
      when: not lookup('fabricops.rdma._run', 'may_resume')

    - name: Put the host back in service
      block:
        - name: Resume the host
          ansible.builtin.include_tasks:
            file: "{{ lookup('fabricops.rdma._run', 'resume_tasks') }}"
            apply:
              ignore_unreachable: false
          # Not on the block: the site's tasks would inherit it, and a role among them may have a run of its own.
          when:
            - lookup('fabricops.rdma._run', 'resume_tasks') != ''
            - lookup('fabricops.rdma._run', 'is_out_of_service', inventory_hostname)

        - name: Mark the host as done
          fabricops.rdma.__step:
            step: mark_host
            state: absent
          when: lookup('fabricops.rdma._run', 'is_out_of_service', inventory_hostname)
      rescue:
        - name: Keep the failure for the report
          fabricops.rdma.__step:
            step: note_failed_task
            stage: upgrade
            in_rescue: true
          delegate_to: localhost
          become: false
          vars: {ansible_connection: local, ansible_become: false}

    - name: See that the whole batch is resumed
      fabricops.rdma.__step:
        step: judge_resume
      run_once: true # noqa: run-once[task]
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}

- name: End the round of the site's updates
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_with_an_update_mark') }}"
  gather_facts: false
  any_errors_fatal: false
  become: true
  ignore_unreachable: true
  tasks:
    - name: Let the next upgrade update the host again
      block:
        - name: Forget that the host was updated
          fabricops.rdma.__step:
            step: forget_update
      rescue:
        - name: Keep the failure for the report
          ansible.builtin.import_tasks: ../roles/rdma_verify/tasks/note_failure.yml

- name: Ping and report
  ansible.builtin.import_playbook: parts/verify.yml
