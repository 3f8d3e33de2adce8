# What configure.yml creates. AWX lays this over its own pod, and puts the image and the command in.
pod_spec:
  metadata: {namespace: "{{ kubernetes_namespace }}"}
  spec:
    securityContext: {fsGroup: 1000}
    containers:
      - name: worker
        volumeMounts: [{name: output, mountPath: /fabric-output}]
    volumes:
      - name: output
        persistentVolumeClaim: {claimName: fabric-output}

# The keys are those of the awx.awx modules job_template and workflow_job_template.
job_templates:
  - name: Fabric plan
    playbook: plan.yml
    <<: &job
      <<: &any_job
        inventory: Cluster
        project: Fabric
        execution_environment: Fabric
        credentials: [Fabric SSH]
        instance_groups: [Fabric]
        forks: 50
      extra_vars: {fabric_output_dir: /fabric-output}
  - <<: *job
    name: Fabric drift
    playbook: drift.yml
  - <<: *job
    name: Fabric site
    playbook: site.yml
    ask_limit_on_launch: true
    survey_enabled: true
    survey_spec: &consent_survey
      name: Consent
      description: What this run may do.
      spec:
        - question_name: May working interfaces and partitions be restarted, renumbered or removed?
          variable: fabric_allow_disruption
          <<: &consent
            type: multiplechoice
            choices: ["no", "yes"]
            default: "no"
            required: true
        - <<: *consent
          question_name: May hosts be rebooted?
          variable: fabric_allow_reboot
  - <<: *job
    name: Fabric verify
    playbook: verify.yml
    ask_limit_on_launch: true
    survey_enabled: true
    survey_spec:
      name: Level
      description: How much to test.
      spec:
        - question_name: Level
          variable: fabric_verify_level
          type: multiplechoice
          choices: [quick, standard, full]
          default: standard
          required: true
  # For a fleet that is too large for one job, these three in turn take the place of Fabric site.
  - <<: *job
    name: Fabric subnet managers
    playbook: site.yml
    skip_tags: ipoib,verify
  - <<: *any_job
    name: Fabric hosts
    playbook: site.yml
    job_slice_count: 4
    # Not on the volume, where the slices would write over each other. Their reports reach merge as artifacts.
    extra_vars: {fabric_partial_inventory: true}
  - <<: *job
    name: Fabric merge
    playbook: merge.yml

# A workflow asks no survey but its own, and hands the answers to all of its jobs.
workflow_job_templates:
  - name: Fabric change in slices
    survey_enabled: true
    survey_spec: *consent_survey
    workflow_nodes:
      - identifier: managers
        unified_job_template: {name: Fabric subnet managers, type: job_template}
        related: {success_nodes: [{identifier: hosts}]}
      # A slice that fails leaves its report too, and one that is lost must be named.
      - identifier: hosts
        unified_job_template: {name: Fabric hosts, type: job_template}
        related: {always_nodes: [{identifier: merge}]}
      - identifier: merge
        unified_job_template: {name: Fabric merge, type: job_template}
  - name: Fabric change
    survey_enabled: true
    survey_spec: *consent_survey
    workflow_nodes:
      - identifier: plan
        unified_job_template: {name: Fabric plan, type: job_template}
        related: {success_nodes: [{identifier: drift}]}
      # drift fails when there is something to do.
      - identifier: drift
        unified_job_template: {name: Fabric drift, type: job_template}
        related: {failure_nodes: [{identifier: approval}]}
      - identifier: approval
        unified_job_template: {name: Apply the differences, type: workflow_approval, timeout: 86400}
        related: {success_nodes: [{identifier: site}]}
      - identifier: site
        unified_job_template: {name: Fabric site, type: job_template}
        related: {success_nodes: [{identifier: verify}]}
      - identifier: verify
        unified_job_template: {name: Fabric verify, type: job_template}
