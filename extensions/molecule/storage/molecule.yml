ansible:
  env:
    LAB_LAYOUT: pair
