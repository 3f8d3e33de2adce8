name: Fabric
"on":
  pull_request:
  schedule:
    - cron: "17 3 * * *"

jobs:
  fabric:
    runs-on: self-hosted # It must reach the cluster over ssh.
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: |
          python3 -m venv .venv # Python 3.10 or later. On EL 9, use python3.12.
          .venv/bin/pip install 'ansible-core>=2.16' netaddr
          .venv/bin/ansible-galaxy collection install -r requirements.yml
      - name: Check the model
        run: .venv/bin/ansible-playbook -i inventory fabricops.rdma.plan
      - name: Look for drift
        if: github.event_name == 'schedule'
        run: .venv/bin/ansible-playbook -i inventory fabricops.rdma.drift
      - name: Test the fabric
        if: github.event_name == 'schedule' && !cancelled()
        run: .venv/bin/ansible-playbook -i inventory fabricops.rdma.verify
      - name: Publish the results
        if: github.event_name == 'schedule' && !cancelled()
        uses: mikepenz/action-junit-report@v5
        with:
          report_paths: fabric-output/*.xml
          annotate_only: true
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: fabric-output
          path: fabric-output
