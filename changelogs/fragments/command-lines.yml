bugfixes:
  - With ``any_errors_fatal``, a failed host no longer fails the sound ones with a KeyError. They finish, and the report
    blames that host.
  - Playbooks that contact hosts fail with ``--skip-tags always``, and with ``--start-at-task`` at one of their later tasks.
    They did nothing, and passed.
