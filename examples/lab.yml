# Two storage servers that also manage the subnet, and one compute node.
fabric_subnet_managers: [node1, node2]
fabric_management_subnet: 127.0.10.0/24
fabric_networks:
  - name: default
    subnet: 10.20.0.0/16
    subnet6: fd00:20::/64
  - name: storage
    pkey: 0x8002
    subnet: 10.21.0.0/16
    mtu: 4092
    members: storage
    limited_members: compute
