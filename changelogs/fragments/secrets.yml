security_fixes:
  - A password or token in a URL of ``rdma_stack``, ``hca_firmware`` or ``drift_info`` no longer shows in Ansible's verbose
    output or in the host's journal. One with a ``/`` in a firmware image's or a signing key's URL is refused, as in the others.
  - A run that is killed no longer leaves opensm's keys, UFM's token or a URL's password in Ansible's temporary folder on
    the controller. The run's state is encrypted there, under a key that is only in memory.
