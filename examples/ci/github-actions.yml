# Needs the secrets SSH_PRIVATE_KEY and SSH_KNOWN_HOSTS.
name: Fabric
"on":
  pull_request:
  workflow_dispatch:
  schedule:
    - cron: "17 3 * * *"
permissions:
  contents: read
env:
  ANSIBLE_COLLECTIONS_PATH: .venv/collections # Elsewhere, a runner would keep the first version that it installed.

jobs:
  # It contacts no host, so a pull request needs neither the key nor a runner in your network.
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: |
          python3 -m venv .venv
          .venv/bin/pip install 'ansible-core>=2.16' netaddr
          .venv/bin/ansible-galaxy collection install -r requirements.yml
      - name: Check the model
        run: .venv/bin/ansible-playbook -i inventory fabricops.rdma.plan
      - uses: actions/upload-artifact@v4
        with:
          name: fabric-plan
          path: fabric-output

  fabric:
    if: github.event_name != 'pull_request'
    runs-on: self-hosted # It must reach the cluster over ssh.
    concurrency: fabric
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: |
          python3.12 -m venv .venv || python3 -m venv .venv # On EL 9, python3 is too old.
          .venv/bin/pip install 'ansible-core>=2.16' netaddr
          .venv/bin/ansible-galaxy collection install -r requirements.yml
      - name: Set up SSH
        id: ssh
        env:
          SSH_PRIVATE_KEY: ${{ secrets.SSH_PRIVATE_KEY }}
          SSH_KNOWN_HOSTS: ${{ secrets.SSH_KNOWN_HOSTS }}
        run: |
          umask 077
          printf '%s\n' "${SSH_PRIVATE_KEY:?is not among the secrets}" | tr -d '\r' > "$RUNNER_TEMP/key"
          printf '%s\n' "${SSH_KNOWN_HOSTS:?is not among the secrets}" > "$RUNNER_TEMP/known_hosts"
          {
            echo "ANSIBLE_PRIVATE_KEY_FILE=$RUNNER_TEMP/key"
            echo "ANSIBLE_SSH_COMMON_ARGS=-o UserKnownHostsFile=$RUNNER_TEMP/known_hosts -o StrictHostKeyChecking=yes"
          } >> "$GITHUB_ENV"
      - name: Fetch the last run's error counters
        uses: actions/cache/restore@v4
        with:
          path: fabric-output/counters-*.json
          key: fabric-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: fabric-
      - name: Look for drift
        run: .venv/bin/ansible-playbook -i inventory fabricops.rdma.drift
      - name: Test the fabric
        if: ${{ !cancelled() && steps.ssh.outcome == 'success' }}
        run: .venv/bin/ansible-playbook -i inventory fabricops.rdma.verify
      - name: Keep the error counters
        if: always()
        uses: actions/cache/save@v4
        with:
          path: fabric-output/counters-*.json
          key: fabric-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Publish the results
        if: always()
        uses: mikepenz/action-junit-report@v5
        with:
          report_paths: fabric-output/*.xml
          annotate_only: true
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: fabric-output
          path: fabric-output
