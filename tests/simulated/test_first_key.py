from fleet import catalogue
from fleet.cluster import Cluster
from fleet.models import MODEL
from scenario.playbooks import with_networks

RED = {"name": "red", "pkey": 0x8010, "subnet": "10.30.0.0/16", "tenant": "node2", "partition_flags": {"indx0": 1}}


def test_a_host_whose_back_end_cannot_follow_a_new_first_key_keeps_the_shared_network(tmp_path):
    cluster = Cluster(tmp_path, {"node1": catalogue.SERVER, "node2": catalogue.SLES_15}).provision(MODEL)
    cluster.play("site", with_networks(MODEL, RED), allow_disruption=True).refused("wicked cannot make a child")
    assert cluster.host("node2").pkeys()[0] & 0x7FFF == 0x7FFF
    assert cluster.reaches("node2", "10.20.0.1")
