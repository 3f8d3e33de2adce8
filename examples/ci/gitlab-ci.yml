# Needs the protected variables SSH_PRIVATE_KEY and SSH_KNOWN_HOSTS, both of the type File.
stages: [plan, apply, verify]

.playbook:
  image: python:3.13
  before_script:
    - &install |
      pip install 'ansible-core>=2.16' netaddr
      ansible-galaxy collection install -r requirements.yml
  dependencies: [] # An earlier job's reports are not this one's.
  # What a playbook compares with its last run.
  cache:
    key: fabric-$CI_JOB_NAME
    when: always
    paths: [fabric-output/counters-*.json, fabric-output/ufm-*.json, fabric-output/names]
  artifacts:
    when: always
    paths: [fabric-output]
    reports:
      junit: fabric-output/*.xml

# The runner must reach the cluster over ssh.
.on_the_hosts:
  extends: .playbook
  resource_group: fabric
  before_script:
    - *install
    - |
      ANSIBLE_PRIVATE_KEY_FILE=$(mktemp)
      { cat "${SSH_PRIVATE_KEY:?is not among the variables}"; echo; } | tr -d '\r' > "$ANSIBLE_PRIVATE_KEY_FILE"
      ANSIBLE_SSH_COMMON_ARGS="-o UserKnownHostsFile=${SSH_KNOWN_HOSTS:?is not among the variables} -o StrictHostKeyChecking=yes"
      export ANSIBLE_PRIVATE_KEY_FILE ANSIBLE_SSH_COMMON_ARGS

plan:
  extends: .playbook
  stage: plan
  script: ansible-playbook -i inventory fabricops.rdma.plan

drift:
  extends: .on_the_hosts
  stage: plan
  script: ansible-playbook -i inventory fabricops.rdma.drift
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"

# Give consent when you start the job, as a variable: CONSENT = -e fabric_allow_reboot=true
site:
  extends: .on_the_hosts
  stage: apply
  script: ansible-playbook -i inventory fabricops.rdma.site $CONSENT
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual

verify:
  extends: .on_the_hosts
  stage: verify
  script: ansible-playbook -i inventory fabricops.rdma.verify
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always # Also if there is drift.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
