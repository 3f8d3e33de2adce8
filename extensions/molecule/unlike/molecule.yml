ansible:
  env:
    LAB_LAYOUT: dual
