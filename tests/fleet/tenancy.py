"""A fabric with tenants, on opensm or on the UFM stand-in, and its key tables as the switches would enforce them."""

import contextlib

from stand_ins import ufm as stand_in

from .programs.partitions_conf import FULL_MEMBER, key_table

TENANT_KEYS = {"red": 0x8010, "blue": 0x8011, "green": 0x8012}


@contextlib.contextmanager
def serving_ufm(cluster, after_each_write=lambda: None, subnet="default"):
    failures = []  # Of `after_each_write`, which runs in the server's thread.

    def sweep(ufm):
        cluster.start_switch_manager(subnet, partitions=ufm.partitions_conf("limited"))
        try:
            after_each_write()
        except AssertionError as failure:
            failures.append(failure)

    with stand_in.Ufm(cluster.folder, sweep) as ufm:
        cluster.start_switch_manager(subnet, partitions=ufm.partitions_conf("limited"))
        yield ufm
    if failures:
        raise failures[0]


def on_ufm(ufm):
    access = {"url": ufm.url, "token": stand_in.TOKEN, "ca_file": ufm.ca_file}
    return {"fabric_planes": [{"name": "default", "ufm": access}]}


def tenant_network(name, is_first=False):
    number = list(TENANT_KEYS).index(name)
    flags = {"partition_flags": {"indx0": 1}} if is_first else {}
    return {"name": name, "pkey": hex(TENANT_KEYS[name]), "subnet": f"10.3{number}.0.0/16", "tenant": name, **flags}


def key_tables(cluster):
    """For each subnet manager, the master first: what it gives each machine's port, also one that is off."""
    with cluster.store.transaction():
        guids = {name: cluster.store.get("machine", name).ports[0].guid for name in cluster.names}
        return [
            {
                name: set(key_table(cluster.store, manager.rules, guid, guid == manager.guid))
                for name, guid in guids.items()
            }
            for manager in cluster.store.get("subnet", "default").working()
        ]


def tenants_of(table):
    return {name for name, key in TENANT_KEYS.items() if {key, key & ~FULL_MEMBER} & table}


def can_talk(table, other):
    """They share a partition, of which at least one is a full member."""
    return any(
        key & FULL_MEMBER and {key, key & ~FULL_MEMBER} & second
        for first, second in ((table, other), (other, table))
        for key in first
    )
