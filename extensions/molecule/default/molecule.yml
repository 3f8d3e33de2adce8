ansible:
  env:
    LAB_LAYOUT: default
    ANSIBLE_DIFF_ALWAYS: "true"
verifier:
  additional_files_or_dirs: [../../live/tests/test_live.py]
  options:
    m: not long
scenario:
  test_sequence: [create, prepare, check, converge, idempotence, verify, destroy]
