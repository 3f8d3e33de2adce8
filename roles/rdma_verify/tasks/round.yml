- name: Start the servers
  fabricops.rdma._step:
    step: run_tests
    part: servers
    round: "{{ rdma_verify_round }}"

- name: Run the clients
  fabricops.rdma._step:
    step: run_tests
    part: clients
    round: "{{ rdma_verify_round }}"
