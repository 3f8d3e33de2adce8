- name: Run plan
  ansible.builtin.import_playbook: fabricops.rdma.plan
