# Removes the configuration that the collection made. Needs fabric_allow_disruption.
- name: Plan
  ansible.builtin.import_playbook: parts/plan.yml
  vars:
    _fabric_playbook: teardown

- name: Find what is there
  ansible.builtin.import_playbook: parts/survey.yml

- name: IPoIB
  ansible.builtin.import_playbook: parts/ipoib.yml

- name: Order of the subnet managers
  ansible.builtin.import_playbook: parts/coordinate.yml

- name: Subnet managers
  ansible.builtin.import_playbook: parts/subnet_manager.yml

- name: See what is left
  ansible.builtin.import_playbook: parts/survey.yml
  vars:
    _fabric_title: Read what is left

- name: Kernel and udev
  ansible.builtin.import_playbook: parts/host.yml

- name: Report
  ansible.builtin.import_playbook: parts/report.yml
