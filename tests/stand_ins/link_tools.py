#!/usr/bin/env python
"""Stands in for ip, dcb and mlnx_qos on a card with SR-IOV and DCB, under the name that it is called by.

It keeps what is set in /run/links.json, and fails on any command line that the manuals do not give.
"""

import json
import re
import sys
from pathlib import Path

STATE = Path("/run/links.json")
state = json.loads(STATE.read_text()) if STATE.exists() else {"pfc": [], "dscp": [], "trust": "pcp", "vfs": {}}
line = " ".join([Path(sys.argv[0]).name, *sys.argv[1:]])
NO_GUID = ":".join(["00"] * 8)
NO_MAC = ":".join(["00"] * 6)
on_ethernet = any(path.read_text() == "1\n" for path in Path("/sys/class/net").glob("*/type"))

if line.startswith("ip -json"):
    print(json.dumps([{"ifname": "eth0", "addr_info": [{"local": "192.0.2.7", "prefixlen": 24, "scope": "global"}]}]))
elif re.fullmatch(r"ip (-oneline )?link show( dev \w+)?", line):
    for number in range(int(next(Path("/sys/bus/pci/devices").glob("*/sriov_numvfs")).read_text())):
        own = {"node_guid": NO_GUID, "port_guid": NO_GUID, "state": "disable", **state["vfs"].get(str(number), {})}
        if on_ethernet:
            mac = own.get("mac", NO_MAC)
            print(f"    vf {number}     link/ether {mac} brd ff:ff:ff:ff:ff:ff, link-state {own['state']}, trust off")
            continue
        print(
            "    vf {} link/infiniband, NODE_GUID {node_guid}, PORT_GUID {port_guid}, link-state {state}".format(
                number, **own
            )
        )
elif match := re.fullmatch(
    r"ip link set dev \w+ vf (\d+) (node_guid|port_guid|mac|state) ([0-9a-f:]{17,23}|auto|enable|disable)", line
):
    state["vfs"].setdefault(match[1], {})[match[2]] = match[3]
elif re.fullmatch(r"dcb pfc show dev \w+ prio-pfc", line):
    print("prio-pfc", *(f"{n}:{'on' if n in state['pfc'] else 'off'}" for n in range(8)))
elif match := re.fullmatch(r"dcb pfc set dev \w+ prio-pfc all:off((?: \d:on)*)", line):
    state["pfc"] = list(map(int, re.findall(r"\d", match[1])))
elif re.fullmatch(r"dcb -N app show dev \w+ dscp-prio", line):
    print("dscp-prio", *state["dscp"])
elif match := re.fullmatch(r"dcb app (?:replace|flush) dev \w+ dscp-prio((?: \d+:\d)*)", line):
    state["dscp"] = match[1].split()
elif re.fullmatch(r"mlnx_qos -i \w+", line):
    print(
        f"Priority trust state: {state['trust']}\nPFC configuration:\n\tenabled ",
        *(int(n in state["pfc"]) for n in range(8)),
    )
elif match := re.fullmatch(r"mlnx_qos -i \w+ --pfc ((?:[01],){7}[01])", line):
    state["pfc"] = [n for n, flag in enumerate(match[1].split(",")) if flag == "1"]
elif match := re.fullmatch(r"mlnx_qos -i \w+ --trust (pcp|dscp)", line):
    state["trust"] = match[1]
elif not re.fullmatch(r"dcb dcbx set dev \w+ host ieee", line):
    sys.exit(f"not understood: {line}")
STATE.write_text(json.dumps(state))
