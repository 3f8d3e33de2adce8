- name: Send pings
  ansible.builtin.import_tasks: pings.yml

- name: Send RDMA traffic
  ignore_unreachable: true
  any_errors_fatal: false
  block:
    - name: Run the TCP and RDMA tests
      fabricops.rdma.__step:
        step: run_tests
        part: clients
        witness: "{{ item }}"
      delegate_to: "{{ item }}"
      loop: "{{ lookup('fabricops.rdma._run', 'stops_of_a_turn', inventory_hostname) }}"
  rescue:
    - name: Keep the failure for the report
      ansible.builtin.import_tasks: note_failure.yml

- name: Finish, also where the tests failed
  ignore_unreachable: true
  any_errors_fatal: false
  block:
    - name: End the servers, and read the error counters
      fabricops.rdma.__step:
        step: run_tests
        part: finish
  rescue:
    - name: Keep the failure for the report
      ansible.builtin.import_tasks: note_failure.yml
