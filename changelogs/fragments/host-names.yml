breaking_changes:
  - "hosts_file - changing or removing a name, also by ``state: absent``, waits for consent and is returned as pending. To
    upgrade, give your own tasks and ``ipoib_hosts_file`` ``allow_disruption: true``. The playbooks take
    ``fabric_allow_disruption``."
bugfixes:
  - site - a name in ``/etc/hosts`` no longer gets an address that its host does not have, and no longer moves to another
    network without consent.
  - site, plan - the names of a host that the inventory lacks stay in ``/etc/hosts`` and in ``fabric-output/names`` until
    ``fabric_prune_members``.
