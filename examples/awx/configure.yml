# Creates objects.yml in AWX. It needs the collection awx.awx, and CONTROLLER_HOST and CONTROLLER_OAUTH_TOKEN.
# ansible-playbook configure.yml -e 'repository=URL image=IMAGE ssh_user=USER ssh_key_file=FILE'
- name: Create the fabric's objects in AWX
  hosts: localhost
  gather_facts: false
  vars:
    organization: Default
    kubernetes_namespace: awx
  vars_files: [objects.yml]
  tasks:
    - name: Check that the site's values are given
      ansible.builtin.assert:
        that: [repository is defined, image is defined, ssh_user is defined, ssh_key_file is defined]
        fail_msg: Add -e 'repository=URL image=IMAGE ssh_user=USER ssh_key_file=FILE'.

    - name: Create the credential for the hosts
      awx.awx.credential:
        name: Fabric SSH
        organization: "{{ organization }}"
        credential_type: Machine
        inputs:
          username: "{{ ssh_user }}"
          ssh_key_data: "{{ lookup('ansible.builtin.file', ssh_key_file, rstrip=false) }}"
          become_password: "{{ sudo_password | default(omit) }}"
      no_log: true

    - name: Create the execution environment
      awx.awx.execution_environment:
        name: Fabric
        image: "{{ image }}"

    - name: Create the container group that mounts the output volume
      awx.awx.instance_group:
        name: Fabric
        is_container_group: true
        pod_spec_override: "{{ pod_spec | to_nice_yaml }}"

    - name: Create the project
      awx.awx.project:
        name: Fabric
        organization: "{{ organization }}"
        scm_type: git
        scm_url: "{{ repository }}"
        credential: "{{ repository_credential | default(omit) }}"
        scm_update_on_launch: true

    - name: Create the inventory
      awx.awx.inventory:
        name: Cluster
        organization: "{{ organization }}"

    # Without overwriting, AWX keeps the hosts and variables that have left the repository.
    - name: Fill it from the project before each job
      awx.awx.inventory_source:
        name: Cluster
        inventory: Cluster
        organization: "{{ organization }}"
        source: scm
        source_project: Fabric
        source_path: inventory
        overwrite: true
        overwrite_vars: true
        update_on_launch: true

    - name: Create the job templates
      awx.awx.job_template:
      module_defaults:
        awx.awx.job_template: "{{ item | combine({'organization': organization}) }}"
      loop: "{{ job_templates }}"
      loop_control: {label: "{{ item.name }}"}

    - name: Create the workflows
      awx.awx.workflow_job_template:
      module_defaults:
        awx.awx.workflow_job_template: "{{ item | combine({'organization': organization}) }}"
      loop: "{{ workflow_job_templates }}"
      loop_control: {label: "{{ item.name }}"}

    # AWX decides how many slices a job gets before it updates the inventory.
    - name: Fill the inventory for the first job
      awx.awx.inventory_source_update:
        name: Cluster
        inventory: Cluster
        organization: "{{ organization }}"
        wait: true
