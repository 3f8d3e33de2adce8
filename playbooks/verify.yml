# Tests the fabric, with or without a model. Changes no configuration.
- name: Plan
  ansible.builtin.import_playbook: parts/plan.yml
  vars:
    _fabric_playbook: verify

- name: Read the state
  ansible.builtin.import_playbook: parts/survey.yml

- name: Test
  ansible.builtin.import_playbook: parts/test.yml
  vars:
    _fabric_tests: traffic

- name: Report
  ansible.builtin.import_playbook: parts/report.yml
