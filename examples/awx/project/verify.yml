- name: Run verify
  ansible.builtin.import_playbook: fabricops.rdma.verify
