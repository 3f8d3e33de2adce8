- name: Report
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts', 'one') }}"
  gather_facts: false
  tags: [always]
  tasks:
    - name: Write the reports
      ansible.builtin.import_role:
        name: fabricops.rdma.rdma_verify
        tasks_from: report

# Last, since a failed host takes no further part, and if all fail no later play runs.
- name: Fail where there are errors
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts', 'failed') }}"
  gather_facts: false
  tags: [always]
  tasks:
    - name: Give the verdict
      fabricops.rdma._step:
        step: verdict
