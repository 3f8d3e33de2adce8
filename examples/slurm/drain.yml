# fabric_upgrade: {drain_tasks: examples/slurm/drain.yml, resume_tasks: examples/slurm/resume.yml}
- name: Take no new jobs
  ansible.builtin.command:
    argv: [scontrol, update, "NodeName={{ inventory_hostname_short }}", State=DRAIN, Reason=RDMA upgrade]
  changed_when: true

- name: Wait up to a day for the running jobs
  ansible.builtin.command:
    argv: [squeue, --noheader, "--nodelist={{ inventory_hostname_short }}", --format=%i]
  register: slurm_jobs
  changed_when: false
  until: slurm_jobs.rc == 0 and slurm_jobs.stdout == ""
  retries: 1440
  delay: 60
