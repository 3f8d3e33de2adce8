fabric_subnet_managers: [node1, node2]
fabric_management_subnet: 10.1.0.0/16
fabric_ports: {first: "0000:41:00.0", second: "0000:41:00.1"}
fabric_health_check: {drain: true, metrics_dir: /var/lib/node_exporter}
fabric_jobs: {network: [red, blue, shared]}
fabric_lustre: {network: storage, net: o2ib1}
fabric_host_names: {domain: ib.example.org, etc_hosts: true}
fabric_networks:
  - {name: shared, pkey: 0x7fff, subnet: 10.20.0.0/16, port: first}
  - {name: storage, pkey: 0x8002, subnet: 10.21.0.0/16, mtu: 4092, port: second}
  - {name: red, pkey: 0x8010, subnet: 10.30.0.0/16, port: first, tenant: "node3,node4", partition_flags: {indx0: 1}}
  - {name: blue, pkey: 0x8011, subnet: 10.31.0.0/16, port: first, tenant: node5, partition_flags: {indx0: 1}}
