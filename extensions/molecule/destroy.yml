- name: Destroy the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: End the guests
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab, down]
      changed_when: true
