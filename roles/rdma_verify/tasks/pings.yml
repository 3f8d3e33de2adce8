- name: Send pings
  any_errors_fatal: false
  block:
    - name: Ping with the full MTU
      fabricops.rdma.__step:
        step: run_tests
        part: pings
      ignore_unreachable: true
  rescue:
    - name: Keep the failure for the report
      ansible.builtin.import_tasks: note_failure.yml
