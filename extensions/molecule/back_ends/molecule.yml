ansible:
  env:
    LAB_LAYOUT: back_ends
