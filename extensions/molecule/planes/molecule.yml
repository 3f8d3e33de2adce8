ansible:
  env:
    LAB_LAYOUT: planes
