# The tests of scenario back_ends, on NetworkManager and the first ifupdown.
ansible:
  env:
    LAB_LAYOUT: dual
verifier:
  directory: ../back_ends/tests
