fabric_subnet_managers: [node1, node2]
fabric_management_subnet: 10.1.0.0/16
fabric_opensm_options: {sweep_interval: 30}
fabric_memlock: 64G
fabric_kernel_modules: {options: {ib_ipoib: {send_queue_size: 256}}}
fabric_ports: {first: "0000:41:00.0", second: "0000:41:00.1"}
fabric_verify: {waivers: [{code: firmware_mismatch, hosts: compute, reason: ordered}]}
fabric_networks:
  - name: default
    subnet: 10.20.0.0/16
    subnet6: fd00:20::/64
    port: first
    routes: [{to: 10.99.0.0/16, via: 10.20.0.254}]
  - name: storage
    pkey: 0x8002
    subnet: 10.21.0.0/16
    mtu: 4092
    bond: [first, second]
    members: storage
    limited_members: compute
  - name: mpi
    pkey: 0x8003
    subnet: 10.22.0.0/16
    rails: [first, second]
    offset: 100
