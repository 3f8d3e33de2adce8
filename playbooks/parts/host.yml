# It has hosts only with consent to interrupt them.
- name: Set up the drivers of one host of each kind, and of the subnet managers one at a time
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_to_change', 'host', 'first') }}"
  serial: "{{ lookup('fabricops.rdma._run', 'batch_sizes', 'host', 'first') }}"
  gather_facts: false
  any_errors_fatal: false
  become: true
  ignore_unreachable: true
  tasks:
    - name: Forget the ports that a host with a waiver lost in an earlier trial
      fabricops.rdma.__step:
        step: forget_trial
      when: lookup('fabricops.rdma._run', 'is_forgiven', inventory_hostname)
      tags: [always]

    - name: Leave the host to the next play if its kind needs no further trial
      ansible.builtin.meta: end_host
      when: not lookup('fabricops.rdma._run', 'goes_first', inventory_hostname)
      tags: [always]

    - name: Note whether the others wait for this host
      fabricops.rdma.__step:
        step: begin_trial
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}
      tags: [always]

    - name: Check the standby
      ansible.builtin.import_tasks: tasks/check_standby.yml
      vars:
        _fabric_interrupted_in: host
      tags: [always]

    - name: Change the host
      ansible.builtin.import_tasks: tasks/host.yml

    - name: See what the drivers brought
      ansible.builtin.import_tasks: ../../roles/rdma_verify/tasks/survey.yml
      tags: [always]
      vars:
        _fabric_await_manager: true

    - name: See that the ports of a host that went first are back
      fabricops.rdma.__step:
        step: judge_trial
      tags: [always]

- name: Set up the drivers
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_to_change', 'host', 'others') }}"
  gather_facts: false
  any_errors_fatal: false
  become: true
  ignore_unreachable: true
  tasks:
    - name: Change the host
      ansible.builtin.import_tasks: tasks/host.yml

    - name: See what the drivers brought
      ansible.builtin.import_tasks: ../../roles/rdma_verify/tasks/survey.yml
      tags: [always]
      vars:
        _fabric_await_manager: true
