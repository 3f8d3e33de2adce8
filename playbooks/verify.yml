# Tests the fabric, with or without a model. Changes no configuration.
- name: Plan
  ansible.builtin.import_playbook: parts/plan.yml
  vars:
    _fabric_playbook: verify

- name: Read the state
  ansible.builtin.import_playbook: parts/survey.yml

- name: Test and report
  ansible.builtin.import_playbook: parts/verify.yml
  vars:
    _fabric_tests: traffic
