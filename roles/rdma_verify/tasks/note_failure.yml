# The host stays in the play, and fails once the reports are written.
- name: Keep the failure for the report
  fabricops.rdma.__step:
    step: note_failed_task
    stage: "{{ _fabric_stage | default(omit) }}"
    in_rescue: true
  delegate_to: localhost
  become: false
  vars: {ansible_connection: local, ansible_become: false}
  tags: [always]
