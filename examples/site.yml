# An inventory with its model: GPU and CPU nodes, Lustre servers, two tenants, and UFM on one of two planes.
all:
  vars:
    fabric_planes:
      - {name: compute, port: rails, subnet_managers: heads, thresholds: {expected_rate_gbps: 400}}
      - name: storage
        port: storage
        ufm: {url: "https://ufm.hpc.example.org", token: put-this-in-a-vault}
        thresholds: {expected_rate_gbps: 200}
    fabric_networks:
      - {name: rails, plane: compute, pkey: 0x7fff, rails: rails, members: heads, limited_members: "gpu,cpu"}
      - {name: red, plane: compute, pkey: 0x8010, rails: rails, tenant: red, partition_flags: {indx0: 1}}
      - {name: blue, plane: compute, pkey: 0x8011, rails: rails, tenant: blue, partition_flags: {indx0: 1}}
      - {name: lustre, plane: storage, pkey: 0x8002, subnet: 10.21.0.0/16, bond: storage,
         members: "heads,lustre", limited_members: all}
      # The default partition, as UFM has it with default_membership = limited.
      - {name: management, plane: storage, pkey: 0x7fff, rails: storage, limited_members: all}
    fabric_ports: {rails: {rate_gbps: 400}, storage: {rate_gbps: 200}}
    # Each tenant's jobs use its partition, and start over the storage network.
    fabric_jobs: {network: [red, blue], bootstrap: lustre}
    fabric_lustre: {network: lustre, net: o2ib1}
    fabric_host_names: {domain: ib.hpc.example.org, name_servers: head1.hpc.example.org, etc_hosts: true}
    fabric_health_check: true
    fabric_firmware:
      - {psid: MT_0000000838, version: 28.39.1002}
  children:
    heads:
      hosts:
        head[1:2].hpc.example.org:
      vars:
        fabric_host_number: name
    lustre:
      hosts:
        oss[1:4].hpc.example.org:
      vars:
        fabric_host_number: {from: name, offset: 100}
        fabric_ports: {storage: {rate_gbps: 200, count: 2}}
    gpu:
      hosts:
        gpu[01:64].hpc.example.org:
      vars:
        fabric_host_number: {from: name, offset: 256}
        fabric_ports:
          rails: {model: ConnectX-7, rate_gbps: 400, count: 8}
          storage: {rate_gbps: 200, count: 2}
        fabric_health_check: {drain: true}
        fabric_thresholds: {compute: {min_bandwidth_gbps: 350}}
    cpu:
      hosts:
        cpu[001:200].hpc.example.org:
      vars:
        fabric_host_number: {from: name, offset: 1024}
        fabric_health_check: {drain: true}
    red:
      hosts:
        gpu[01:32].hpc.example.org:
        cpu[001:100].hpc.example.org:
    blue:
      hosts:
        gpu[33:64].hpc.example.org:
        cpu[101:200].hpc.example.org:
