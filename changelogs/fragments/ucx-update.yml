bugfixes:
  - job_config - jobs keep their devices and partition when an update of UCX's RPM replaces ``/etc/ucx/ucx.conf``. On EL
    and SUSE the settings are now also in ``/usr/etc/ucx/ucx.conf``, which UCX reads next.
