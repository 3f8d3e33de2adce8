bugfixes:
  - A module's or role's messages no longer name the playbooks' variables, and say which role does a missing step.
minor_changes:
  - opensm - without ``instances`` it runs one on the cabled port, and beside another master only with ``adopt``.
