- name: Judge the hosts' state
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts', 'one') }}"
  gather_facts: false
  tags: [verify]
  tasks:
    - name: Schedule the tests
      ansible.builtin.import_role:
        name: fabricops.rdma.rdma_verify
        tasks_from: schedule

- name: Send traffic
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts', 'tested') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  become: true
  tags: [verify]
  tasks:
    - name: Run the tests
      ansible.builtin.import_role:
        name: fabricops.rdma.rdma_verify
        tasks_from: "{{ _fabric_tests | default('pings') }}"
