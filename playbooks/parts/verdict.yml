# Last, since a failed host takes no further part, and if all fail no later play runs.
- name: Fail the hosts that have errors
  hosts: "{{ lookup('fabricops.rdma._run', 'hosts_to_fail') }}"
  gather_facts: false
  any_errors_fatal: false
  tags: [always]
  tasks:
    - name: Name the host's errors
      fabricops.rdma.__step:
        step: fail_if_blamed
