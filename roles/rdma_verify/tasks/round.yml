- name: Start the servers
  fabricops.rdma._step:
    step: test
    call: serve-{{ rdma_verify_round }}

- name: Run the clients
  fabricops.rdma._step:
    step: test
    call: run-{{ rdma_verify_round }}
