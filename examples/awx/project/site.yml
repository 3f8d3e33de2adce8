- name: Run site
  ansible.builtin.import_playbook: fabricops.rdma.site
