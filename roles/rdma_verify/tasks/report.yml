- name: Write the reports
  fabricops.rdma.__step:
    step: report
  run_once: true # noqa: run-once[task]
  delegate_to: localhost
  become: false
  vars: {ansible_connection: local, ansible_become: false}
