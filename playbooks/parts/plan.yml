# A step of the controller's runs once, for whichever host Ansible still has, since --limit would skip a play on
# localhost. It is delegated, so that no host's connection or become settings can fail it.
- name: Plan
  hosts: "{{ 'all' if groups.all else 'localhost' }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  any_errors_fatal: false
  tags: [always]
  tasks:
    - name: Check the model
      fabricops.rdma.__step:
        step: start
        playbook: "{{ _fabric_playbook }}"
      run_once: true # noqa: run-once[task]
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}
