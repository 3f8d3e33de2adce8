# Checks the model and writes plan.json. Contacts no host.
- name: Plan
  ansible.builtin.import_playbook: parts/plan.yml
  vars:
    _fabric_playbook: plan
