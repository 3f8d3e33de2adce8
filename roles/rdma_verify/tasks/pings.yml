- name: Ping with the full MTU
  fabricops.rdma._step:
    step: test
    call: pings
