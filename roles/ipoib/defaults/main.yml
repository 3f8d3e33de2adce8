ipoib_wait: true
ipoib_wait_timeout: 120
ipoib_boot_image: false
ipoib_job_config: false
ipoib_lnet: false
ipoib_hosts_file: false

# For a host on which `when` skips the whole role.
ipoib_boot_image_result: &skipped {changed: false, skipped: true}
ipoib_job_config_result: *skipped
ipoib_lnet_result: *skipped
ipoib_hosts_file_result: *skipped
