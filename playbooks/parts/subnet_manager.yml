- name: Set up the subnet managers, one at a time
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts', 'subnet_manager') }}"
  serial: "{{ lookup('fabricops.rdma._run', 'serial', 'subnet_manager') }}"
  gather_facts: false
  become: true
  ignore_unreachable: true
  tags: [subnet_manager]
  vars:
    _fabric_work: "{{ lookup('fabricops.rdma._run', 'work', inventory_hostname) }}"
  tasks:
    - name: Change the subnet manager, and keep a failure for the report
      block:
        - name: Change the subnet manager
          ansible.builtin.import_tasks: tasks/subnet_manager.yml
      rescue:
        - name: Note the failure
          fabricops.rdma._step:
            step: failed

    - name: Note how it went
      fabricops.rdma._step:
        step: manager_done
        results: ["{{ subnet_manager_opensm_result | default({}) }}", "{{ subnet_manager_opa_fm_result | default({}) }}"]

    - name: Leave the others alone after a failure
      ansible.builtin.meta: end_play
      when: lookup('fabricops.rdma._run', 'halted')
