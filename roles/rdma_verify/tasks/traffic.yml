- name: Send pings
  ansible.builtin.import_tasks: pings.yml

- name: Run the rounds of RDMA tests
  ansible.builtin.include_tasks: round.yml
  loop: "{{ lookup('fabricops.rdma._run', 'rounds') }}"
  loop_control:
    loop_var: rdma_verify_round

- name: End the servers, and read the error counters
  fabricops.rdma._step:
    step: test
    call: finish
