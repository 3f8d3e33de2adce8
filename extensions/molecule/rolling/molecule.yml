ansible:
  env:
    LAB_LAYOUT: four
