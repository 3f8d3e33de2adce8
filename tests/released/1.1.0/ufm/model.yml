# The stand-in's url, token and ca_file go into `ufm`.
fabric_management_subnet: 10.1.0.0/16
fabric_planes:
  - {name: main, ufm: {}}
fabric_networks:
  - {name: storage, pkey: 0x8002, subnet: 10.21.0.0/16, mtu: 4092, members: node1, limited_members: "node2,node3,node4"}
  - {name: red, pkey: 0x8010, subnet: 10.30.0.0/16, tenant: "node2,node3"}
  - {name: blue, pkey: 0x8011, subnet: 10.31.0.0/16, tenant: node4}
