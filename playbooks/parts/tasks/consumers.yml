- name: Change what uses the interfaces
  vars:
    _fabric_stage: consumers
  block:
    - name: Configure the boot image, NCCL, UCX, LNet and /etc/hosts
      fabricops.rdma.__step:
        step: change
        stage: consumers
  rescue:
    - name: Keep the failure for the report
      ansible.builtin.import_tasks: ../../../roles/rdma_verify/tasks/note_failure.yml
