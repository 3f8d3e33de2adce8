- name: Verify the fabric
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_that_answered') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  become: true
  tasks:
    - name: Schedule the tests
      ansible.builtin.import_tasks: ../../roles/rdma_verify/tasks/schedule.yml
      tags: [verify]

    - name: Send traffic
      ansible.builtin.import_tasks: "../../roles/rdma_verify/tasks/{{ _fabric_tests | default('pings') }}.yml"
      tags: [verify]

    - name: Write the reports
      ansible.builtin.import_tasks: ../../roles/rdma_verify/tasks/report.yml
      tags: [always]

- name: Give the verdict
  ansible.builtin.import_playbook: verdict.yml
