- name: Judge the hosts' state, and pair them
  fabricops.rdma.__step:
    step: schedule_tests
  run_once: true # noqa: run-once[task]
  delegate_to: localhost
  become: false
  vars: {ansible_connection: local, ansible_become: false}
