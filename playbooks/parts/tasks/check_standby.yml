- name: Check the standby
  block:
    - name: Check that another subnet manager works
      fabricops.rdma.__step:
        step: check_standby
        witness: "{{ item }}"
      delegate_to: "{{ item }}"
      loop: "{{ lookup('fabricops.rdma._run', 'witnesses', _fabric_interrupted_in, inventory_hostname) }}"
  rescue:
    - name: Keep the failure for the report
      fabricops.rdma.__step:
        step: note_failed_survey
        in_rescue: true
      delegate_to: localhost
      become: false
      vars: {ansible_connection: local, ansible_become: false}
