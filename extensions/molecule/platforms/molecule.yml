ansible:
  env:
    LAB_LAYOUT: platforms
