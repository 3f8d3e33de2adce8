- name: Reboot
  ansible.builtin.reboot:
    reboot_timeout: "{{ rdma_host_reboot_timeout }}"

- name: Set up what waited for the reboot
  fabricops.rdma.__converge:
  vars:
    _fabric_before_reboot: "{{ _rdma_host_run.registers }}"
  register: _rdma_host_run
