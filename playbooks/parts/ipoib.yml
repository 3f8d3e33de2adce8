- name: Set up the interfaces
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_to_change', 'ipoib') }}"
  serial: "{{ lookup('fabricops.rdma._run', 'batch_sizes', 'ipoib') }}"
  gather_facts: false
  any_errors_fatal: false
  become: true
  ignore_unreachable: true
  tags: [ipoib]
  tasks:
    - name: Change the interfaces
      ansible.builtin.import_tasks: tasks/ipoib.yml

- name: Hand the fabric to the jobs
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_to_change', 'consumers') }}"
  gather_facts: false
  any_errors_fatal: false
  become: true
  ignore_unreachable: true
  tags: [ipoib, jobs]
  tasks:
    - name: Change what uses the interfaces
      ansible.builtin.import_tasks: tasks/consumers.yml
