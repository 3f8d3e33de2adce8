minor_changes:
  - examples - ``awx/configure.yml`` creates every AWX object, with a machine credential, the consent survey on the
    workflows, and a volume that keeps the reports. The pipelines set up SSH, and keep the counters between runs.
bugfixes:
  - health_check - a fault at boot drains the node also where slurmd starts the check only once (``START_ONLY``,
    ``REBOOT_ONLY``), and a mended node is resumed also under ``NONDRAINED_IDLE``.
  - health_check - a node that has been drained and resumed before is drained again on a Slurm that still shows its last
    reason, as 24.11 does without an accounting database.
  - A newer Python is found on a host whose Python 3.8 the newest ansible-core refuses.
  - The roles ``ipoib`` and ``subnet_manager`` say what to install on a controller whose ansible-core is too old.
