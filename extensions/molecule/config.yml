# What the scenarios share. Each names a layout of the lab; its tests are plain pytest, over ssh.
driver:
  name: default
  options:
    managed: true
prerun: false
ansible:
  cfg:
    defaults:
      display_skipped_hosts: false
  executor:
    args:
      ansible_playbook:
        - --inventory=${FABRIC_LAB}/inventory
  playbooks:
    create: ../create.yml
    destroy: ../destroy.yml
verifier:
  name: testinfra
  options:
    v: true
scenario:
  test_sequence: [create, verify, destroy]
