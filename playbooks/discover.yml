# Reads a running cluster and writes its model as inventory files. Changes nothing on the hosts.
- name: Plan
  ansible.builtin.import_playbook: parts/plan.yml
  vars:
    _fabric_playbook: discover

- name: Read the state
  ansible.builtin.import_playbook: parts/survey.yml

- name: Describe the cluster
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts', 'one') }}"
  gather_facts: false
  tasks:
    - name: Write the model
      fabricops.rdma._step:
        step: discover
