"""A module's own options, as a play of one's own spells them."""

from fleet.cluster import Cluster

PLAY = """\
- hosts: all
  gather_facts: false
  tasks:
    - fabricops.rdma.ipoib:
        networks: [{name: red, pkey: 0010, addresses: [10.30.0.1/16]}]
      ignore_errors: true
    - fabricops.rdma.opensm:
        instances:
          - partitions:
              - name: blue
                pkey: 1001
"""


def test_a_key_without_0x_is_refused(tmp_path):
    cluster = Cluster(tmp_path, 1)
    (tmp_path / "own.yml").write_text(PLAY)
    cluster.play(tmp_path / "own.yml", {}).refused("0x0010", "0x0008", "0x1001", "0x03e9")
