- name: Judge the state, and pair the hosts
  fabricops.rdma._step:
    step: schedule
  run_once: true # noqa: run-once[task]
