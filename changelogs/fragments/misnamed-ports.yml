breaking_changes:
  - '``plan`` refuses a port whose name is a typing slip away from one in ``fabric_ports``. If an interface really has that
    name, add it to ``fabric_ports``, as in ``Storage: Storage``.'
bugfixes:
  - A port that no host with working drivers has stops ``site`` and ``upgrade`` before any host changes. A host that has
    lost a card still fails alone.
