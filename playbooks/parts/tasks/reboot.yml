- name: Reboot
  ansible.builtin.reboot:
    reboot_timeout: "{{ rdma_host_reboot_timeout | default(rdma_stack_reboot_timeout | default(1200)) }}"
  tags: [host]

- name: Set up what waited for the reboot
  fabricops.rdma.__step:
    step: change
    stage: host
  tags: [host]
