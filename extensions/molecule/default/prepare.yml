- name: Leave one guest without its adapter's driver
  hosts: node3
  gather_facts: false
  tasks:
    - name: Unload the driver, and keep it from loading at boot
      ansible.builtin.raw: rmmod softib && rm /etc/modules-load.d/lab.conf
      changed_when: true

    # No PCI ID tells that the lab's adapter needs it.
    - name: Name the driver in the inventory
      ansible.builtin.copy:
        dest: "{{ lookup('env', 'FABRIC_LAB') }}/inventory/driver.yml"
        content: "all: {hosts: {node3: {fabric_kernel_modules: [softib]}}}"
        mode: "0644"
      delegate_to: localhost
