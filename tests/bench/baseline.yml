# The job of the benchmark's model, with stock modules only.
- name: InfiniBand with ansible.builtin and community.general only
  hosts: all
  gather_facts: false
  vars:
    hca: ibp0s4
    netdev: ibs4
    sm_priority: "{{ {'node1': 10, 'node2': 5}[inventory_hostname] }}"
    ipoib_options: send_queue_size=256
    default_mtu: 5 # 4096
    storage_members: ALL=full
    ipoib_mode: connected
    ipoib_mtu: 65520
    parent_ip: 10.20.0.{{ inventory_hostname[-1] }}/24
    child_ip: 10.21.0.{{ inventory_hostname[-1] }}/24
    child_pkey: "8002"
  tasks:
    - name: Packages
      ansible.builtin.apt:
        name: [rdma-core, ibverbs-providers, ibverbs-utils, infiniband-diags, perftest, opensm]

    - name: Modules, loaded and persistent
      community.general.modprobe:
        name: "{{ item }}"
        params: "{{ ipoib_options if item == 'ib_ipoib' else omit }}"
        persistent: present
      loop: [ib_umad, ib_ipoib, rdma_ucm]
      tags: modules

    - name: Group access to umad
      ansible.builtin.copy:
        dest: /etc/udev/rules.d/90-umad.rules
        content: |
          SUBSYSTEM=="infiniband_mad", KERNEL=="umad*", GROUP="rdma", MODE="0660"
        mode: "0644"
      notify: Apply udev rules

    - name: Memlock for PAM
      ansible.builtin.copy:
        dest: /etc/security/limits.d/90-rdma.conf
        content: |
          * - memlock unlimited
          root - memlock unlimited
        mode: "0644"

    - name: Memlock for systemd # ini_file creates the directory too
      community.general.ini_file:
        path: /etc/systemd/system.conf.d/90-rdma.conf
        section: Manager
        option: DefaultLimitMEMLOCK
        value: infinity
        no_extra_spaces: true
        mode: "0644"
      notify: Re-execute systemd

    - name: Subnet manager
      tags: sm
      block:
        - name: Port GUID
          ansible.builtin.command: ibstat -p {{ hca }}
          register: guid
          changed_when: false
          check_mode: false

        - name: Pin opensm to the port
          ansible.builtin.lineinfile:
            path: /etc/default/opensm
            regexp: ^PORTS=
            line: PORTS="{{ guid.stdout_lines[0] }}"
          notify: Restart opensm

        - name: Priority
          ansible.builtin.lineinfile:
            path: /etc/opensm/opensm.conf
            regexp: ^sm_priority\s
            line: sm_priority {{ sm_priority }}
            create: true
            mode: "0644"
          notify: Restart opensm

        - name: Partitions
          ansible.builtin.copy:
            dest: /etc/opensm/partitions.conf
            content: |
              Default=0x7fff, ipoib, mtu={{ default_mtu }} : ALL=full;
              storage=0x8002, ipoib : {{ storage_members }};
            mode: "0644"
          notify: Restart opensm

        - name: Enable and start opensm
          ansible.builtin.systemd_service:
            name: opensm
            enabled: true
            state: started

    - name: Apply before waiting
      ansible.builtin.meta: flush_handlers
      tags: always

    - name: Wait for the port to be Active
      ansible.builtin.command: grep -q ACTIVE /sys/class/infiniband/{{ hca }}/ports/1/state
      register: port
      until: port.rc == 0
      retries: 20
      delay: 3
      changed_when: false
      tags: [sm, link]

    - name: IPoIB parent
      community.general.nmcli:
        conn_name: "{{ netdev }}"
        ifname: "{{ netdev }}"
        type: infiniband
        transport_mode: "{{ ipoib_mode }}"
        mtu: "{{ ipoib_mtu }}"
        ip4: "{{ parent_ip }}"
        method6: disabled
        state: present
      notify: Activate parent
      tags: ipoib

    - name: IPoIB child # community.general.nmcli has no p-key or parent option
      ansible.builtin.copy:
        dest: /etc/NetworkManager/system-connections/storage.nmconnection
        content: |
          [connection]
          id=storage
          uuid={{ (inventory_hostname ~ 'storage') | to_uuid }}
          type=infiniband
          interface-name={{ netdev }}.{{ child_pkey }}
          [infiniband]
          parent={{ netdev }}
          p-key={{ child_pkey | int(base=16) }}
          transport-mode=datagram
          [ipv4]
          method=manual
          address1={{ child_ip }}
          [ipv6]
          method=disabled
        mode: "0600"
      notify: Activate child
      tags: ipoib

  handlers:
    - name: Apply udev rules
      ansible.builtin.shell: udevadm control --reload && udevadm trigger -s infiniband_mad
    - name: Re-execute systemd
      ansible.builtin.systemd_service:
        daemon_reexec: true
    - name: Restart opensm
      ansible.builtin.systemd_service:
        name: opensm
        state: restarted
    - name: Activate parent
      ansible.builtin.command: nmcli -w 30 connection up {{ netdev }}
    - name: Activate child
      ansible.builtin.shell: nmcli connection reload && nmcli -w 30 connection up storage
