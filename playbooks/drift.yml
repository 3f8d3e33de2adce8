# Lists how the hosts differ from the model, and fails if they do. Changes nothing.
- name: Plan
  ansible.builtin.import_playbook: parts/plan.yml
  vars:
    _fabric_playbook: drift

- name: Find what differs
  ansible.builtin.import_playbook: parts/survey.yml

- name: Partitions
  ansible.builtin.import_playbook: parts/coordinate.yml

- name: Compare the subnet managers whose ledger differs
  ansible.builtin.import_playbook: parts/survey.yml
  vars:
    _fabric_title: Compare the partitions

- name: Report
  ansible.builtin.import_playbook: parts/report.yml
