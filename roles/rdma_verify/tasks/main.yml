- name: Read the model, if there is one
  fabricops.rdma._step:
    step: plan
    playbook: verify
    variables:
      fabric_output_dir: "{{ rdma_verify_output_dir | default(none) }}"
    verify:
      level: "{{ rdma_verify_level | default(none) }}"
      all_pairs: "{{ rdma_verify_all_pairs | default(none) }}"
      duration: "{{ rdma_verify_duration | default(none) }}"
      thresholds: "{{ rdma_verify_thresholds | default(none) }}"
      waivers: "{{ rdma_verify_waivers | default(none) }}"
      topology_baseline: "{{ rdma_verify_topology_baseline | default(none) }}"
      ibdiagnet: "{{ rdma_verify_ibdiagnet | default(none) }}"
    batch_only: true
  run_once: true # noqa: run-once[task]

- name: Read the host's state
  fabricops.rdma._step:
    step: survey

- name: Schedule the tests
  ansible.builtin.import_tasks: schedule.yml

- name: Run the tests
  ansible.builtin.import_tasks: traffic.yml

- name: Write the reports
  ansible.builtin.import_tasks: report.yml

- name: Fail where there are errors
  fabricops.rdma._step:
    step: verdict
