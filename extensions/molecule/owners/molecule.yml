ansible:
  env:
    LAB_LAYOUT: owners
