- name: Create the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Boot the guests
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab, up, "{{ lookup('env', 'LAB_LAYOUT') }}", --model, ../../examples/lab.yml]
        chdir: "{{ playbook_dir }}"
      changed_when: true
