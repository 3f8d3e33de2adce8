- name: Verify the fabric
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_that_answered') }}"
  # Both ends of a test must be at the same task. Mitogen has a linear strategy of its own.
  strategy: "{{ query('ansible.builtin.config', 'DEFAULT_STRATEGY') | select('search', 'linear$') | first | default('linear') }}"
  gather_facts: false
  any_errors_fatal: false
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
