import pytest

from plugins.module_utils._subjects.ipoib.neighbours import SETTINGS

TABLE = "/proc/sys/net/ipv4/neigh/default"
KEY = "net.ipv4.neigh.default.gc_thresh"


@pytest.fixture(autouse=True)
def usual_kernel(host):
    host.put({"/run/systemd/system/.keep": ""})
    set_live(host, 128, 512, 1024)


def set_live(host, *values):
    host.put({f"{TABLE}/gc_thresh{number}": value for number, value in enumerate(values, 1)})


def live(host):
    return [host.number(f"{TABLE}/gc_thresh{number}") for number in (1, 2, 3)]


def written(host):
    return [int(line.split()[-1]) for line in (host.read(SETTINGS) or "").splitlines()[1:]]


def size(host, count):
    return host.converge("ipoib", networks=[], neighbours={"ipv4": count, "ipv6": count})


def test_nothing_is_written_while_the_kernels_values_suffice(host):
    assert size(host, 256) == ([], [])
    size(host, 257)
    assert live(host) == written(host) == [512, 1024, 2048]


def test_nor_while_the_sites_do(host):
    host.put({"/etc/sysctl.d/10-site.conf": f"{KEY}2 = 4000\n{KEY.replace('.', '/')}3=4000"})
    set_live(host, 128, 4000, 4000)
    assert size(host, 2000) == ([], [])


def test_a_value_that_only_the_running_kernel_has_is_made_to_last(host):
    set_live(host, 128, 90000, 90000)
    size(host, 1000)
    assert live(host) == written(host) == [1024, 90000, 90000]


def test_no_value_is_lowered_by_a_smaller_count_or_below_an_earlier_file(host):
    size(host, 1000)
    assert size(host, 3) == ([], [])
    host.put({"/etc/sysctl.d/10-site.conf": f"{KEY}3 = 70000"})
    size(host, 1000)
    assert written(host) == [1024, 2048, 70000]


def test_a_value_that_was_lowered_by_hand_is_raised_again(host):
    size(host, 1000)
    set_live(host, 1024, 2048, 3000)
    assert size(host, 1000)[0] == [f"raise {KEY}3 to 4096"]


def test_a_later_file_is_named_only_if_its_value_is_too_small(host):
    host.put({"/etc/sysctl.d/99-site.conf": f"{KEY}1 = 0\n{KEY}2 = 2000\n{KEY}3 = 1024"})
    _done, (pending,) = size(host, 1000)
    assert f"/etc/sysctl.d/99-site.conf sets {KEY}3 to 1024" in pending["what"]
    assert live(host)[2] == 4096
    assert size(host, 1000)[0] == []


def test_only_teardown_removes_the_file_and_the_running_values_stay(host):
    size(host, 1000)
    assert host.converge("ipoib", networks=[])[0] == []
    assert host.converge("ipoib", state="absent")[0] == [f"remove {SETTINGS}"]
    assert live(host) == [1024, 2048, 4096]
