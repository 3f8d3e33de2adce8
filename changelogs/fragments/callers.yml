bugfixes:
  - A module's or role's messages no longer name the playbooks' variables, and say which role does a missing step.
