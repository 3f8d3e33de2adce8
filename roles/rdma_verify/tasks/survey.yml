# any_errors_fatal would send the sound hosts to a rescue too. Each error fails its own host after the report.
- name: Survey the host
  any_errors_fatal: false
  block:
    - name: Read the host's state
      fabricops.rdma.__step:
        step: survey
      ignore_unreachable: true
  rescue:
    - name: Keep the failure for the report
      fabricops.rdma.__step:
        step: note_failed_survey
        in_rescue: true
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}
