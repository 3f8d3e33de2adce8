"""The real opensm, on a simulated fabric of 4,341 adapters, takes the files that the module writes."""

import gzip
import re

SIMULATION = """cd /tmp; mkdir -p /var/cache/opensm
ibsim -s -n -N 6000 -S 800 -P 40000 /mnt/fabric > ibsim.log 2>&1 &
until grep -q 'simulator ready' ibsim.log; do kill -0 $!; sleep 1; done
SIM_HOST={manager} ibsim-run opensm --config /etc/opensm/opensm.conf --once > /dev/null
for name in {asked}; do SIM_HOST=$name ibsim-run smpquery -D pkeys 0 | head -n 1; done"""


def test_opensm_accepts_the_files_for_a_large_fabric(samples, make_chroot, converge):
    text = gzip.decompress((samples / "topology/hdr_selene_compute.ibnetdiscover.gz").read_bytes()).decode()
    adapters = dict(re.findall(r'^Ca\s+\d+ "(H-\w+)".*\n\[(\d+)\]', text, re.MULTILINE))
    # ibsim numbers a port's GUID from its node's.
    guids = [f"0x{int(name[2:], 16) + int(port):016x}" for name, port in adapters.items()]
    assert len(guids) == 4341
    host = make_chroot()
    (host.shared / "fabric").write_text(text)
    partitions = [
        {"name": "storage", "pkey": "0x8002", "mtu": 4096, "members": guids[:100], "limited_members": guids[100:]},
        {"name": "tenant", "pkey": 10, "members": guids[::2], "rate_gbps": 10, "multicast_groups": ["ff12:401b::1"]},
    ]
    converge(
        host, "opensm", instances=[{"port": guids[0], "partitions": partitions, "options": {"sweep_interval": 30}}]
    )
    host.sh("apt-get install -y infiniband-diags")
    names = list(adapters)
    output = host.sh(SIMULATION.format(manager=names[0], asked=" ".join([names[2], names[101], names[-1]])))
    log = host.sh("tail -n 40 /var/log/opensm.log; grep 'PARSE ERROR' /var/log/opensm.log || true")
    assert ("SUBNET UP" in log, "PARSE ERROR" in log) == (True, False), log
    tables = [set(re.findall(r"0x\w{4}", line)) - {"0x0000"} for line in output.splitlines()]
    assert tables == [{"0xffff", "0x8002", "0x800a"}, {"0xffff", "0x0002"}, {"0xffff", "0x0002", "0x800a"}]
