minor_changes:
  - A model that only sets something up on hosts, such as ``fabric_hca``, needs no ``fabric_networks`` and no
    ``fabric_subnet_managers``. The hosts' interfaces, partitions and subnet managers then stay as they are.
  - When nothing in a model says which address each host gets, the error gives one line to add, worked out from the
    hosts' ``ansible_host`` or their names.
