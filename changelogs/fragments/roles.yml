minor_changes:
  - >-
    subnet_manager role - ``subnet_manager_opensm: true`` runs opensm on the cabled port, and a mapping without
    ``instances`` may have the keys of that one instance. It takes a fabric from a master outside the play only with
    ``adopt``. If no host of the play runs a manager, the role says so.
  - Outside the collection's playbooks, whatever a module or role leaves pending is a warning that names the option to set.
  - rdma_host role - ``rdma_host_hca_firmware`` pins the cards' firmware, and with ``allow_flash`` flashes it.
  - >-
    rdma_host and ipoib roles - the modules that need no task of their own share one execution, in the order that ``site``
    uses, and their variables are checked before the first of them runs. Each result is still registered under its name.
  - Each role has a README with whole plays to copy, and ``ansible-doc -t role`` describes each variable.
  - The changing modules and the roles find a newer Python on a host whose default one is too old, as the playbooks do.
breaking_changes:
  - >-
    rdma_host and ipoib roles - on a host where ``when`` skips the whole role, the results of its shared execution, such as
    ``rdma_host_memlock_result``, are defined only in that play. In a later play or through ``hostvars``, write
    ``rdma_host_memlock_result | default({})``.
bugfixes:
  - With an ansible-core before 2.16, as pip chooses on EL 9, the collection says what to install instead of crashing.
  - rdma_host role - a result stays ``changed`` after the role's reboot.
  - ipoib role - with ``state`` ``absent`` it no longer waits for the ports.
