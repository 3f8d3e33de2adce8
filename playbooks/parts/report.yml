- name: Report
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_that_answered') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  any_errors_fatal: false
  tasks:
    - name: Write the reports
      ansible.builtin.import_tasks: ../../roles/rdma_verify/tasks/report.yml
      tags: [always]

- name: Give the verdict
  ansible.builtin.import_playbook: verdict.yml
