- name: Note the stack's work
  fabricops.rdma._step:
    step: tried
    modules: [rdma_stack]
  when: "'rdma_stack' in _fabric_work.modules"
  tags: [stack]

- name: Install the stack
  ansible.builtin.import_role:
    name: fabricops.rdma.rdma_stack
  vars:
    rdma_stack_options: "{{ _fabric_work.modules.rdma_stack | default({}) }}"
    # The next role reboots once for both.
    rdma_stack_allow_reboot: false
  when: "'rdma_stack' in _fabric_work.modules"
  tags: [stack]

- name: Note the host's work
  fabricops.rdma._step:
    step: tried
    modules: [hca_config, kernel_modules, udev_rules, memlock, sriov, soft_rdma, roce, protocols]
  tags: [host]

- name: Set up the host
  ansible.builtin.import_role:
    name: fabricops.rdma.rdma_host
  vars:
    rdma_host_hca_config: "{{ _fabric_work.modules.hca_config | default(false) }}"
    rdma_host_kernel_modules: "{{ _fabric_work.modules.kernel_modules | default(false) }}"
    rdma_host_udev_rules: "{{ _fabric_work.modules.udev_rules | default(false) }}"
    rdma_host_memlock: "{{ _fabric_work.modules.memlock | default(false) }}"
    rdma_host_sriov: "{{ _fabric_work.modules.sriov | default(false) }}"
    rdma_host_soft_rdma: "{{ _fabric_work.modules.soft_rdma | default(false) }}"
    rdma_host_roce: "{{ _fabric_work.modules.roce | default(false) }}"
    rdma_host_protocols: "{{ _fabric_work.modules.protocols | default(false) }}"
    rdma_host_allow_reboot: "{{ _fabric_work.allow_reboot }}"
    rdma_host_reboot_due: "{{ rdma_stack_result.reboot_required | default(false) }}"
  tags: [host]
