# Reads a running cluster and writes its model as inventory files. Changes nothing on the hosts.
- name: Plan
  ansible.builtin.import_playbook: parts/plan.yml
  vars:
    _fabric_playbook: discover

- name: Read the state
  ansible.builtin.import_playbook: parts/survey.yml

- name: Describe the cluster
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_that_answered') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  any_errors_fatal: false
  tasks:
    - name: Write the model
      fabricops.rdma.__step:
        step: discover
      run_once: true # noqa: run-once[task]
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}
