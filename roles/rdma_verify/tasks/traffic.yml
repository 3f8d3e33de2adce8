- name: Send pings
  ansible.builtin.import_tasks: pings.yml

- name: Send RDMA traffic
  ignore_unreachable: true
  block:
    - name: Run the rounds of RDMA tests
      ansible.builtin.include_tasks: round.yml
      loop: "{{ lookup('fabricops.rdma._run', 'test_rounds') }}"
      loop_control:
        loop_var: rdma_verify_round

    - name: End the servers, and read the error counters
      fabricops.rdma._step:
        step: run_tests
        part: finish
  rescue:
    - name: Keep the failure for the report
      ansible.builtin.import_tasks: note_failure.yml
