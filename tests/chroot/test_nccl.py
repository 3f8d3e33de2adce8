"""NVIDIA's own NCCL reads the file that job_config writes. Without a GPU it goes as far as its bootstrap."""

import re
import shutil

import pytest
from fetched import pypi
from fleet.fake_host import FakeHost
from lab.chroots import Chroot
from stand_ins import sysfs

from plugins.module_utils._core.converge import Transaction, converge
from plugins.module_utils._subjects import table

pytestmark = pytest.mark.long
# NCCL would choose the first whose name starts with ib. The name of the second starts with that of the jobs' interface.
ADDRESSES = {"ib0": "198.51.100.1", "ib10": "203.0.113.1", "ib1": "192.0.2.1"}
ASK_FOR_AN_ID = """import ctypes
nccl = ctypes.CDLL("/mnt/libnccl.so.2")
assert nccl.ncclGetUniqueId(ctypes.create_string_buffer(128)) == 0
libc = ctypes.CDLL(None)
libc.getenv.restype = ctypes.c_char_p
for name in (b"NCCL_IB_HCA", b"NCCL_IB_PKEY", b"NCCL_IB_SL"):
    print("took", name.decode(), (libc.getenv(name) or b"nothing").decode())
"""


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    library = pypi.unpacked("nvidia-nccl-cu12") / "nvidia/nccl/lib/libnccl.so.2"
    with Chroot.made(tmp_path_factory.mktemp("nccl")) as chroot:
        shutil.copy(library, chroot.shared)
        (chroot.shared / "ask.py").write_text(ASK_FOR_AN_ID)
        yield chroot


def written_for_jobs(folder, of_the_site):
    host = FakeHost(folder)
    sysfs.add_card(host.root, interface="ib1")
    host.put({"/sys/class/infiniband/mlx5_0/ports/1/pkeys/1": "0x8010"})
    host.write("/etc/nccl.conf", of_the_site)
    for program in ("systemctl", "udevadm"):
        host.install(program)
    wanted = {"libraries": ["nccl"], "pkey": "0x8010", "service_level": 3, "bootstrap": "ib1"}
    options, compare = table.prepare("job_config", wanted)
    converge(host, compare, options, Transaction())
    return host.read("/etc/nccl.conf")


def started_with(node, conf, variables=""):
    """Give the bootstrap's interface, and the settings that NCCL has put into its environment. It listens there."""
    (node.shared / "nccl.conf").write_text(conf)
    links = "".join(
        f"ip link add {name} up type veth; ip address add {address}/24 dev {name}; "
        for name, address in ADDRESSES.items()
    )
    peers = "ip link set veth0 up; ip link set veth1 up; ip link set veth2 up; ip link set lo up; sleep 1"
    start = f"NCCL_DEBUG=INFO {variables} python3 /mnt/ask.py"
    log = node.sh(f"cp /mnt/nccl.conf /etc; unshare --net sh -ec '{links}{peers}; {start}'")
    return re.search(r"Bootstrap ?: Using (\w+):", log)[1], dict(re.findall(r"^took (\w+) (.*)", log, re.MULTILINE))


def test_without_the_file_as_in_a_container_nccl_chooses_for_itself(node):
    interface, settings = started_with(node, "")
    assert (interface, set(settings.values())) == ("ib0", {"nothing"})


@pytest.mark.parametrize("of_the_site", ["", "NCCL_SOCKET_IFNAME=ib0\nNCCL_IB_HCA=mlx5\n"])
def test_nccl_takes_the_block_over_a_sites_lines(node, tmp_path, of_the_site):
    settings = {"NCCL_IB_HCA": "=mlx5_0:1", "NCCL_IB_PKEY": "1", "NCCL_IB_SL": "3"}
    assert started_with(node, written_for_jobs(tmp_path, of_the_site)) == ("ib1", settings)


def test_a_variable_of_the_job_overrules_the_file(node, tmp_path):
    assert started_with(node, written_for_jobs(tmp_path, ""), "NCCL_SOCKET_IFNAME=ib10")[0] == "ib10"
