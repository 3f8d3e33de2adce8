- name: Note the interfaces' work
  fabricops.rdma._step:
    step: tried
    modules: [ipoib, boot_image]

- name: Configure IPoIB
  ansible.builtin.import_role:
    name: fabricops.rdma.ipoib
  vars:
    ipoib_options: "{{ _fabric_work.modules.ipoib | default(false) }}"
    ipoib_boot_image: "{{ _fabric_work.modules.boot_image | default(false) }}"
    # The module waits for the ports that it needs.
    ipoib_wait: false
