- name: Take jobs again
  ansible.builtin.command:
    argv: [scontrol, update, "NodeName={{ inventory_hostname_short }}", State=RESUME]
  changed_when: true
