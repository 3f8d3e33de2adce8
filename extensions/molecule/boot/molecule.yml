ansible:
  env:
    LAB_LAYOUT: boot
