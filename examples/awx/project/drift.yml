- name: Run drift
  ansible.builtin.import_playbook: fabricops.rdma.drift
