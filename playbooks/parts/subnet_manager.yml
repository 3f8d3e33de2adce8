- name: Set up the subnet managers, one at a time
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_to_change', 'subnet_manager') }}"
  serial: "{{ lookup('fabricops.rdma._run', 'batch_sizes', 'subnet_manager') }}"
  gather_facts: false
  any_errors_fatal: false
  become: true
  ignore_unreachable: true
  tags: [subnet_manager]
  tasks:
    - name: Change the subnet manager
      ansible.builtin.import_tasks: tasks/subnet_manager.yml
      vars:
        _fabric_stage: subnet_manager

# It has hosts only after a subnet manager has failed.
- name: Make the standbys agree with a master that did not change
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_to_change', 'realign') }}"
  serial: 1
  gather_facts: false
  any_errors_fatal: false
  become: true
  ignore_unreachable: true
  tags: [subnet_manager]
  tasks:
    - name: See whether the standby has taken over
      ansible.builtin.import_tasks: ../../roles/rdma_verify/tasks/survey.yml

    - name: See what the master holds, and that it works
      ansible.builtin.import_tasks: tasks/check_standby.yml
      vars:
        _fabric_interrupted_in: realign

    - name: Give the standby the master's configuration
      ansible.builtin.import_tasks: tasks/subnet_manager.yml
      vars:
        _fabric_stage: realign

# It has hosts only when one moves on several planes.
- name: Let the hosts join that have left on every plane
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_to_change', 'join') }}"
  serial: 1
  gather_facts: false
  any_errors_fatal: false
  become: true
  ignore_unreachable: true
  tags: [subnet_manager]
  tasks:
    - name: Give the subnet manager the rest of its partitions
      ansible.builtin.import_tasks: tasks/subnet_manager.yml
      vars:
        _fabric_stage: join
