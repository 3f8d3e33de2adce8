"""LNet's two files. lnet.service reads only lnet.conf, and a mount that loads LNet only the module's option."""

from __future__ import annotations

import re
from typing import Dict, List

from ..._core import blocks, callers
from ..._core.changes import Changes
from ..._core.errors import FabricError
from ..._host.modprobe import parse_options

LNET_CONF = "/etc/lnet.conf"
MODULE_CONF = "/etc/modprobe.d/fabricops-rdma-lnet.conf"
Nets = Dict[str, List[str]]  # Each one's interfaces.
# With all that follows up to the next key at the top.
NET_SECTION = re.compile(r"(?m)^\ufeff?net:(.*\n?)((?:[ \t#-].*\n?|\r?\n)*)")
# lnetctl has one space after the dash up to Lustre 2.15, and five from 2.16.
ITEM = re.compile(r"(?m)^([ \t]*-)[ \t]+")
DOCUMENT_START = re.compile(r"\ufeff?(?:[ \t]*(?:[#%].*)?\r?\n)*---.*\n?")


def plain_net(name: str) -> str:
    return re.sub(r"(?<=[a-z])0$", "", name)


def parse_yaml(text: str) -> Nets:
    """lnet.conf, or what `lnetctl net show` prints. A YAML library may have sorted the keys, or quoted the values."""
    nets: Nets = {}
    for _rest, body in NET_SECTION.findall(re.sub(r"#.*|[\"']", "", text)):
        first = ITEM.search(body)
        if not first:
            continue
        for item in re.split(rf"(?m)^{first[1]}\s", body):
            if name := re.search(r"net type: *(\w+)", item):
                nets.setdefault(plain_net(name[1]), []).extend(re.findall(r"\b\d+: +([A-Za-z][\w.:-]*)", item))
    return nets


def parse_networks(option: str) -> Nets:
    nets = re.findall(r"(\w+)(?:\(([^)]*)\))?(?:\[[^]]*\])?", option)
    return {plain_net(name): re.sub(r"\[[^]]*\]|\s", "", interfaces).split(",") for name, interfaces in nets}


def agrees(theirs: Nets, nets: Nets) -> bool:
    return all(sorted(theirs.get(name, [])) == sorted(interfaces) for name, interfaces in nets.items())


def yaml_items(nets: Nets, dash: str = "    - ") -> list[str]:
    """`dash` must be spaced like those of the site's items, which lnetctl may shift before it parses them."""
    lines, indent = [], " " * len(dash)
    for name, interfaces in nets.items():
        lines += [f"{dash}net type: {name}", f"{indent}local NI(s):"]
        for interface in interfaces:
            lines += [f"{indent}  - interfaces:", f"{indent}        0: {interface}"]
    return lines


def keep_lnet_conf(changes: Changes, nets: Nets) -> None:
    """A site's own list of nets gets ours as its first items."""
    text = blocks.split(LNET_CONF, changes.host.read(LNET_CONF)).of_the_site
    theirs = parse_yaml(text)
    if clashing := [name for name in nets if name in theirs and not agrees(theirs, {name: nets[name]})]:
        raise FabricError(
            f"{LNET_CONF} has its own {clashing[0]}, on {', '.join(theirs[clashing[0]]) or 'no interface'} and not on "
            f"{', '.join(nets[clashing[0]])}. Correct or remove that entry; the collection does not edit your lines."
        )
    by_rule = set(map(plain_net, re.findall(r"(?m)^[^#\n]*net-spec: *[\"']?(\w+)", text)))
    for name in sorted(by_rule & set(nets)):
        changes.notes.append(f"{LNET_CONF} gives {name} by an ip2nets rule, which the collection does not check.")
        theirs[name] = []  # The import fails on a net that it has made already.
    lacking = {name: interfaces for name, interfaces in nets.items() if name not in theirs}
    section = NET_SECTION.search(text)
    if not lacking:
        blocks.keep(changes, LNET_CONF, [])
    elif not section:  # Before the site's routes and peers, which need the nets.
        start = DOCUMENT_START.match(text)
        blocks.keep(changes, LNET_CONF, ["net:", *yaml_items(lacking)], at=start.end() if start else 0)
    elif first := ITEM.search(section[2]):
        blocks.keep(changes, LNET_CONF, yaml_items(lacking, first[0]), at=section.end(1))
    elif not re.sub(r"#.*", "", section[1] + section[2]).strip():
        blocks.keep(changes, LNET_CONF, yaml_items(lacking), at=section.end(1))
    else:
        raise FabricError(f"{LNET_CONF} has a `net:` that is not a list in block layout. Write it as lnetctl does.")


def keep_module_option(changes: Changes, nets: Nets) -> None:
    """A second `networks` would replace the site's, and LNet refuses one beside `ip2nets`."""
    host, is_set_by_the_site = changes.host, False
    for path in host.glob("/etc/modprobe.d/*.conf"):
        theirs = parse_options(host.read(path) or "").get("lnet", {}) if nets and path != MODULE_CONF else {}
        is_set_by_the_site |= "networks" in theirs or "ip2nets" in theirs
        if "ip2nets" in theirs:
            changes.notes.append(f"{path} sets LNet's ip2nets, which counts where a mount loads LNet.")
        elif "networks" in theirs and not agrees(parse_networks(theirs["networks"]), nets):
            what = f"{path} gives LNet other networks than {callers.THE_MODEL}, where a mount loads it"
            changes.note_pending(f"{what}. Correct or remove them", "attention")
    option = ",".join(f"{name}({','.join(interfaces)})" for name, interfaces in nets.items())
    changes.config(MODULE_CONF, [f'options lnet networks="{option}"'] if nets and not is_set_by_the_site else [])
