# Makes every host match the model, and proves that traffic flows. A play that no host needs has no hosts.
- name: Plan
  ansible.builtin.import_playbook: parts/plan.yml
  vars:
    _fabric_playbook: site

- name: Find what differs
  ansible.builtin.import_playbook: parts/survey.yml

- name: Stack, kernel and udev
  ansible.builtin.import_playbook: parts/host.yml

- name: Partitions
  ansible.builtin.import_playbook: parts/coordinate.yml

- name: Subnet managers
  ansible.builtin.import_playbook: parts/subnet_manager.yml

- name: UFM
  ansible.builtin.import_playbook: parts/ufm.yml

- name: IPoIB
  ansible.builtin.import_playbook: parts/ipoib.yml

- name: See the result
  ansible.builtin.import_playbook: parts/survey.yml
  vars:
    _fabric_title: Read the result
    _fabric_wait: 45

- name: Ping and report
  ansible.builtin.import_playbook: parts/verify.yml
