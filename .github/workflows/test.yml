name: Test
"on":
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 0"

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.13
            3.12
      - name: Let the lab use KVM
        run: sudo chmod a+rw /dev/kvm
      - run: make ${{ github.event_name == 'schedule' && 'test-all' || 'test' }}
