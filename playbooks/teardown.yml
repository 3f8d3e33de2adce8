# Removes the configuration that the collection made. Needs fabric_allow_disruption.
- name: Plan
  ansible.builtin.import_playbook: parts/plan.yml
  vars:
    _fabric_playbook: teardown

- name: Find what is there
  ansible.builtin.import_playbook: parts/survey.yml

- name: Remove the standing check, which would otherwise drain every host
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_to_change', 'host') }}"
  gather_facts: false
  any_errors_fatal: false
  become: true
  ignore_unreachable: true
  tags: [ipoib, subnet_manager, host]
  tasks:
    - name: Change the host
      vars:
        _fabric_stage: host
      block:
        - name: Remove the standing check
          fabricops.rdma.health_check:
            state: absent
          when: "'health_check' in lookup('fabricops.rdma._run', 'orders', 'host', inventory_hostname).modules"
      rescue:
        - name: Keep the failure for the report
          ansible.builtin.import_tasks: ../roles/rdma_verify/tasks/note_failure.yml

- name: IPoIB
  ansible.builtin.import_playbook: parts/ipoib.yml

- name: Order of the subnet managers
  ansible.builtin.import_playbook: parts/coordinate.yml

- name: Subnet managers
  ansible.builtin.import_playbook: parts/subnet_manager.yml

- name: UFM
  ansible.builtin.import_playbook: parts/ufm.yml

- name: See what is left
  ansible.builtin.import_playbook: parts/survey.yml
  vars:
    _fabric_title: Read what is left

- name: Kernel and udev
  ansible.builtin.import_playbook: parts/host.yml

- name: Report
  ansible.builtin.import_playbook: parts/report.yml
