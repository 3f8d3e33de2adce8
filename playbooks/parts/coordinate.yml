- name: Work out the partitions
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts', 'one') }}"
  gather_facts: false
  tags: [always]
  tasks:
    - name: Join the model, the ports' GUIDs and the ledger
      fabricops.rdma._step:
        step: coordinate
