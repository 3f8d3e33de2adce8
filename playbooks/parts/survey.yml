- name: Survey the hosts
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts', _fabric_stage | default('all')) }}"
  gather_facts: false
  become: true
  tags: [always]
  tasks:
    - name: Read the host's state
      fabricops.rdma._step:
        step: survey
        settle: "{{ _fabric_settle | default(0) }}"
