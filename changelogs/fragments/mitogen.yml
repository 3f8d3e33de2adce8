bugfixes:
  - Under Mitogen with a ``ControlPath`` in the ssh configuration, a change of the interface that carries Ansible was
    confirmed through the old connection, and so stayed although it blocked new logins. Confirming now takes a new login.
