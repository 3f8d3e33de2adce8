- name: Reboot
  ansible.builtin.reboot:
    reboot_timeout: "{{ rdma_host_reboot_timeout | default(rdma_stack_reboot_timeout | default(1200)) }}"
  tags: [host]

- name: Mark the host as unfinished again, since a root in memory forgets that
  fabricops.rdma.__step:
    step: mark_host
    state: present
  when: lookup('fabricops.rdma._run', 'is_out_of_service', inventory_hostname)
  tags: [host]

- name: Set up what waited for the reboot
  fabricops.rdma.__step:
    step: change
    stage: host
  tags: [host]
