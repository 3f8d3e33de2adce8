- name: Set up the drivers of the subnet managers, one at a time
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_to_change', 'host', 'managers') }}"
  serial: "{{ lookup('fabricops.rdma._run', 'batch_sizes', 'host', 'managers') }}"
  gather_facts: false
  any_errors_fatal: false
  become: true
  ignore_unreachable: true
  tasks:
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
