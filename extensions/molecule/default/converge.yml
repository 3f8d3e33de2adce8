- name: Provision the fabric
  ansible.builtin.import_playbook: fabricops.rdma.site
