ipoib_wait: true
ipoib_wait_timeout: 120
ipoib_boot_image: false
