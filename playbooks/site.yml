# Makes every host match the model, and proves that traffic flows. A play that no host needs has no hosts.
- name: Plan
  ansible.builtin.import_playbook: parts/plan.yml
  vars:
    _fabric_playbook: site

- name: Find what differs
  ansible.builtin.import_playbook: parts/survey.yml

- name: Stack, kernel and udev
  ansible.builtin.import_playbook: parts/host.yml

- name: See what the drivers brought
  ansible.builtin.import_playbook: parts/survey.yml
  vars:
    _fabric_stage: stale

- name: Partitions
  ansible.builtin.import_playbook: parts/coordinate.yml

- name: Subnet managers
  ansible.builtin.import_playbook: parts/subnet_manager.yml

- name: IPoIB
  ansible.builtin.import_playbook: parts/ipoib.yml

- name: See the result
  ansible.builtin.import_playbook: parts/survey.yml
  vars:
    _fabric_stage: stale
    _fabric_settle: 45

- name: Quick verification
  ansible.builtin.import_playbook: parts/test.yml

- name: Report
  ansible.builtin.import_playbook: parts/report.yml
