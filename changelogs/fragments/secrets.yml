security_fixes:
  - Passwords with ``@`` or ``/`` and tokens in URLs, a key on opensm's command line or in a comment, and the value of a misspelt key no longer reach plan.json, messages, diffs or discover's list.
minor_changes:
  - topology_info - ``m_key`` reads a protected fabric, and ``verify`` passes the model's.
bugfixes:
  - opensm - a running daemon's arguments are read as it reads them, also abbreviated, joined or relative. One in a container is not adopted or discovered.
  - opensm - NVIDIA's routing engines are accepted, and options are checked before someone else's daemon is stopped.
  - rdma_facts - a Soft-iWARP port without a carrier shows that in ``physical_state`` too.
