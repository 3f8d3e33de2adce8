stages: [plan, apply, verify]

default:
  image: python:3.13 # The runner must reach the cluster over ssh.
  before_script:
    - pip install 'ansible-core>=2.16' netaddr
    - ansible-galaxy collection install -r requirements.yml
  artifacts:
    when: always
    paths: [fabric-output]
    reports:
      junit: fabric-output/*.xml

plan:
  stage: plan
  script: ansible-playbook -i inventory fabricops.rdma.plan

drift:
  stage: plan
  script: ansible-playbook -i inventory fabricops.rdma.drift
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"

site:
  stage: apply
  script: ansible-playbook -i inventory fabricops.rdma.site
  resource_group: fabric
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual

verify:
  stage: verify
  script: ansible-playbook -i inventory fabricops.rdma.verify
  resource_group: fabric
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
