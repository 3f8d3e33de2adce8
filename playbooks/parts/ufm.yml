# It has hosts only when one moves on several planes.
- name: Finish on UFM
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_to_finish_ufm') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  any_errors_fatal: false
  tasks:
    - name: Let the hosts join that have left on every plane
      fabricops.rdma.__step:
        step: finish_ufm
      run_once: true # noqa: run-once[task]
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}
      tags: [subnet_manager]

- name: Keep UFM's ledger on the hosts
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_for_ufm_ledger') }}"
  gather_facts: false
  become: true
  ignore_unreachable: true
  any_errors_fatal: false
  tags: [subnet_manager]
  tasks:
    - name: Keep the ledger
      block:
        - name: Note what on UFM is the collection's
          fabricops.rdma.__step:
            step: keep_ufm_ledger
      rescue:
        - name: Keep the failure for the report
          ansible.builtin.import_tasks: ../../roles/rdma_verify/tasks/note_failure.yml
