- name: Prepare the subnet managers
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_that_answered') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: [always]
  tasks:
    - name: Work out the partitions, and the order of the subnet managers
      fabricops.rdma._step:
        step: coordinate
      run_once: true # noqa: run-once[task]
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}
