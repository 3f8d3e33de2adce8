# One host stands in for all: --limit would skip a play on localhost.
- name: Plan the fabric
  hosts: all
  serial: 1
  gather_facts: false
  tags: [always]
  tasks:
    - name: Check the model
      fabricops.rdma._step:
        step: plan
        playbook: "{{ _fabric_playbook }}"

    - name: Plan only once
      ansible.builtin.meta: end_play
