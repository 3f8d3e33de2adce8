- name: "{{ _fabric_title | default('Survey the hosts') }}"
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_to_survey') }}"
  gather_facts: false
  any_errors_fatal: false
  become: true
  tasks:
    - name: Survey the host
      ansible.builtin.import_tasks: ../../roles/rdma_verify/tasks/survey.yml
      tags: [always]
