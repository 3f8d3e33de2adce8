- name: Change the interfaces
  vars:
    _fabric_stage: ipoib
    _fabric_work: "{{ lookup('fabricops.rdma._run', 'work', 'ipoib', inventory_hostname) }}"
  block:
    - name: Configure IPoIB
      ansible.builtin.import_role:
        name: fabricops.rdma.ipoib
        rolespec_validate: false
      vars:
        ipoib_options: "{{ _fabric_work.modules.ipoib | default(false) }}"
        ipoib_boot_image: "{{ _fabric_work.modules.boot_image | default(false) }}"
        # The module waits for the ports that it needs.
        ipoib_wait: false
  rescue:
    - name: Keep the failure for the report
      ansible.builtin.import_tasks: ../../../roles/rdma_verify/tasks/note_failure.yml
