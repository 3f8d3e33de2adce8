- name: Set up the subnet managers, one at a time
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_to_change', 'subnet_manager') }}"
  serial: "{{ lookup('fabricops.rdma._run', 'batch_sizes', 'subnet_manager') }}"
  gather_facts: false
  become: true
  ignore_unreachable: true
  tags: [subnet_manager]
  tasks:
    - name: Change the subnet manager
      ansible.builtin.import_tasks: tasks/subnet_manager.yml
