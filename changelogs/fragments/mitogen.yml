bugfixes:
  - Under Mitogen with a ``ControlPath`` in the ssh configuration, a change of the interface that carries Ansible was
    confirmed through the old connection, and so stayed although it blocked new logins. Confirming now takes a new login.
  - "With ``mitogen_task_isolation: fork``, a dropped connection killed a change halfway. The collection's modules are no
    longer forked."
  - Under Mitogen, a standby subnet manager was asked with the Python that had been discovered on its master, and a
    Python that is too old gave a traceback. A newer one is now looked for, or the remedy is named.
