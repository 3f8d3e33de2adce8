- name: Judge the results
  fabricops.rdma._step:
    step: report
  run_once: true # noqa: run-once[task]

- name: Hand the summary to AWX
  ansible.builtin.set_stats:
    data:
      fabric_report: "{{ lookup('fabricops.rdma._run', 'summary') }}"
    aggregate: false
  run_once: true # noqa: run-once[task]
