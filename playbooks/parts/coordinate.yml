- name: Prepare the subnet managers
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_that_answered') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  any_errors_fatal: false
  tasks:
    - name: Note that the interfaces will follow the partitions
      fabricops.rdma.__step:
        step: note_interfaces_step
      run_once: true # noqa: run-once[task]
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}
      tags: [ipoib]

    - name: Work out the partitions, and the order of the subnet managers
      fabricops.rdma.__step:
        step: coordinate
      run_once: true # noqa: run-once[task]
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}
      tags: [always]

- name: Change UFM
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_for_ufm') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  any_errors_fatal: false
  tasks:
    - name: Give UFM its partitions
      fabricops.rdma.__step:
        step: change_ufm
      run_once: true # noqa: run-once[task]
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}
      tags: [subnet_manager]
