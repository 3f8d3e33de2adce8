- name: Set up the interfaces
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts', 'ipoib') }}"
  gather_facts: false
  become: true
  ignore_unreachable: true
  tags: [ipoib]
  vars:
    _fabric_work: "{{ lookup('fabricops.rdma._run', 'work', inventory_hostname) }}"
  tasks:
    - name: Change the interfaces, and keep a failure for the report
      block:
        - name: Change the interfaces
          ansible.builtin.import_tasks: tasks/ipoib.yml
      rescue:
        - name: Note the failure
          fabricops.rdma._step:
            step: failed
