minor_changes:
  - link_test - ``idle_limit`` ends the servers when their run gives no sign of life.
bugfixes:
  - After a ``verify`` that was cut off, the test listener and ``ibping``'s servers end within ten minutes. In a large fleet
    they stayed for days.
  - A caller without the run's secret no longer holds up the tests at a host's listener.
