"""The requests that change a partition on the stand-in UFM, and whom they are sent to."""

import select
import socket
import socketserver
import subprocess
import threading
from dataclasses import replace

import pytest
from stand_ins import ufm as stand_in

from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._core.values import Problems
from plugins.plugin_utils._model.ufm import Ufm, read_ufm
from plugins.plugin_utils._ufm.client import Client, Member, Qos, UfmPartition

KEY = 0x8002
A, B, C, STRANGER = (f"0x0002c9030000000{digit}" for digit in "abcf")
FULL, LIMITED = Member("full", False), Member("limited", False)
FAST, SLOW = Qos(4096, 100, 3), Qos(2048, 2.5, 0)
FAST_IN_FORCE = "ipoib, mtu=5, rate=16, sl=3"
WANTED = UfmPartition({A: LIMITED, B: FULL}, FAST)
VERSIONS = ["6.11.1-2", "6.15.1-4", "6.17.2-1", "6.18.0-5", "6.22.1-3"]
ONE_PARTITION, LISTING = "GET resources/pkeys/0x", r"GET resources/pkeys\?"
OTHER_FINGERPRINT = ":".join(["AB"] * 32)


@pytest.fixture
def ufm(tmp_path):
    with stand_in.Ufm(tmp_path) as server:
        yield server


def client_of(ufm, **access):
    return Client(Ufm(**{"url": ufm.url, "token": stand_in.TOKEN, "ca_file": ufm.ca_file, **access}))


@pytest.fixture
def client(ufm):
    return client_of(ufm)


@pytest.fixture
def fingerprint(ufm):
    command = ["openssl", "x509", "-noout", "-fingerprint", "-sha256", "-in", ufm.ca_file]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip().split("=")[1]


def refusal(action, *arguments):
    with pytest.raises(FabricError) as error:
        action(*arguments)
    assert stand_in.TOKEN not in str(error.value)
    return str(error.value)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_new_partitions_group_is_born_with_its_qos(ufm, client, version):
    ufm.version = version
    assert client.write(KEY, None, WANTED) is False
    assert (ufm.members(0x2), FAST_IN_FORCE in ufm.partitions_conf("full")) == ({A: "limited", B: "full"}, True)


def test_a_new_qos_for_an_existing_group_is_said_to_wait_for_a_restart(ufm, client):
    client.write(KEY, None, slow := replace(WANTED, qos=SLOW))
    assert client.write(KEY, slow, WANTED) is True
    assert FAST_IN_FORCE not in ufm.partitions_conf("full")
    ufm.restart()
    assert FAST_IN_FORCE in ufm.partitions_conf("full")
    assert client.write(KEY, WANTED, replace(WANTED, members={A: FULL})) is False


@pytest.mark.parametrize("version", ["6.17.2-1", "6.18.0-5"])
@pytest.mark.parametrize("fault", [{"status": 500}, {"status": 500, "carried_out": True}, {"status": 200}])
@pytest.mark.parametrize("nth", [1, 2, 3])
def test_no_failure_in_a_creation_leaves_a_group_with_ufms_defaults(ufm, client, version, fault, nth):
    ufm.version = version
    ufm.fail(request=stand_in.WRITES, nth=nth, **fault)
    refusal(client.write, KEY, None, WANTED)
    assert client.write(KEY, client.read(KEY), WANTED) is False
    assert FAST_IN_FORCE in ufm.partitions_conf("full")


def test_an_empty_partition_is_filled_on_the_release_that_cannot_do_so(ufm, client):
    ufm.version = "6.17.2-1"
    ufm.change("POST", "add", {"pkey": "0x2"})
    client.write(KEY, client.read(KEY), WANTED)
    assert ufm.members(0x2) == {A: "limited", B: "full"}


@pytest.mark.parametrize(("version", "name"), [("6.20.2-1", "api_pkey_0x2"), ("6.22.1-3", "red")])
def test_a_partition_gets_its_name_where_ufm_takes_one_and_keeps_it_with_all_new_members(ufm, client, version, name):
    ufm.version = version
    client.write(KEY, None, replace(WANTED, name="red"))
    client.write(KEY, WANTED, others := replace(WANTED, members={C: FULL}))
    assert (client.read(KEY), client.read(KEY).name) == (others, name)


def test_members_lose_before_others_gain(ufm, client):
    client.write(KEY, None, before := UfmPartition({A: FULL, B: FULL, C: LIMITED}, FAST))
    seen = []
    ufm.on_change = lambda ufm: seen.append(ufm.members(0x2))
    client.write(KEY, before, UfmPartition({STRANGER: FULL, C: FULL, B: LIMITED}, FAST))
    assert seen == [
        {B: "full", C: "limited"},
        {B: "limited", C: "limited"},
        {B: "limited", C: "full", STRANGER: "full"},
    ]


def test_nobody_gains_after_a_removal_that_did_not_happen(ufm, client):
    client.write(KEY, None, WANTED)
    ufm.fail(200, "DELETE")
    assert "does not show it" in refusal(client.write, KEY, WANTED, replace(WANTED, members={A: FULL, C: FULL}))
    assert ufm.members(0x2) == {A: "limited", B: "full"}


@pytest.mark.parametrize(
    "after", [replace(WANTED, ipoib=False), replace(WANTED, members={A: Member("limited", True), B: FULL}), None]
)
def test_ipoib_and_one_members_index_change_and_a_partition_goes(client, after):
    client.write(KEY, None, WANTED)
    client.write(KEY, WANTED, after)
    assert client.read(KEY) == after


def test_a_thousand_members_leave_at_once(ufm, client):
    many = UfmPartition({f"0x{number:016x}": FULL for number in range(1, 1001)}, FAST)
    client.write(KEY, None, many)
    client.write(KEY, many, None)
    assert ufm.partitions == {}


@pytest.mark.parametrize("status", [200, 404])
def test_a_partition_that_is_listed_is_not_taken_for_missing(ufm, client, status):
    ufm.add(0x2, STRANGER)
    ufm.fail(status, ONE_PARTITION)
    assert "lists partition 0x2" in refusal(client.write, KEY, None, WANTED)
    ufm.fail(status, LISTING)
    refusal(client.write, KEY, None, WANTED)
    refusal(client.read_all)
    assert ufm.writes == []


@pytest.mark.parametrize("version", ["6.17.2-1", "6.18.0-5"])
def test_a_partition_that_another_creates_first_keeps_its_member_its_qos_and_ipoib(ufm, client, version, monkeypatch):
    ufm.version, create = version, client.create

    def too_late(*arguments):
        ufm.add(0x2, STRANGER)
        return create(*arguments)

    monkeypatch.setattr(client, "create", too_late)
    refusal(client.write, KEY, None, WANTED)
    found = client.read(KEY)
    assert (found.members[STRANGER], B in found.members, found.qos, found.ipoib) == (FULL, False, SLOW, True)


@pytest.mark.parametrize("after", [None, UfmPartition({C: FULL}, SLOW), UfmPartition({A: LIMITED, C: FULL}, SLOW)])
def test_a_member_that_an_answer_leaves_out_stays(ufm, client, after):
    ufm.add(0x2, A, STRANGER)
    ufm.most_members = 1
    refusal(client.write, KEY, client.read(KEY), after)
    assert ufm.members(0x2)[STRANGER] == "full"


def test_a_partition_is_deleted_as_empty_only_if_the_listing_agrees(ufm, client, monkeypatch):
    ufm.change("POST", "add", {"pkey": "0x2"})
    client.write(KEY, empty := client.read(KEY), None)
    assert ufm.partitions == {}
    ufm.add(0x2, STRANGER)
    monkeypatch.setattr(client, "read", lambda _pkey: empty)
    refusal(client.write, KEY, empty, None)
    assert ufm.members(0x2) == {STRANGER: "full"}


def test_a_member_that_another_adds_in_the_middle_of_a_write_stays(ufm, client):
    client.write(KEY, None, WANTED)
    ufm.on_change = lambda ufm: ufm.add(0x2, STRANGER)
    refusal(client.write, KEY, WANTED, None)
    assert ufm.members(0x2) == {STRANGER: "full"}


def test_all_partitions_are_read_in_two_requests(ufm, client):
    client.write(KEY, None, WANTED)
    ufm.add(0x2FB, STRANGER, ip_over_ib=False, index0=True)
    ufm.requests.clear()
    found = client.read_all()
    assert found == {KEY: WANTED, 0x82FB: UfmPartition({STRANGER: Member("full", True)}, SLOW, ipoib=False)}
    assert (found[0x82FB].name, len(ufm.requests)) == ("api_pkey_0x2fb", 2)


def test_a_partition_that_comes_between_the_two_listings_is_read(ufm, client, monkeypatch):
    listing = ufm.listing

    def then_another(parts):
        answer = listing(parts)
        ufm.add(0x2, STRANGER)
        return answer

    monkeypatch.setattr(ufm, "listing", then_another)
    assert client.read_all() == {KEY: UfmPartition({STRANGER: FULL}, SLOW)}


def by_another_name(ufm):
    return ufm.url.replace("127.0.0.1", "localhost")


def test_a_pinned_certificate_is_taken_under_any_name(ufm, fingerprint):
    assert client_of(ufm, url=by_another_name(ufm), ca_file=None, fingerprint=fingerprint).release() == (6, 18, 0)


def test_another_certificate_than_the_pinned_one_is_sent_nothing(ufm, fingerprint):
    text = refusal(client_of(ufm, ca_file=None, fingerprint=OTHER_FINGERPRINT).probe)
    assert ("another certificate" in text, fingerprint in text, ufm.requests) == (True, True, [])


def test_an_untrusted_certificate_is_sent_nothing_and_its_refusal_gives_the_line_to_write(ufm, fingerprint):
    line = f'`fingerprint: "{fingerprint}"`'
    assert f"self-signed. Pin it: write {line} beside the url" in refusal(client_of(ufm, ca_file=None).probe)
    text = refusal(client_of(ufm, url=by_another_name(ufm)).probe)
    assert ("for another name" in text, f"{line} in place of ca_file" in text, ufm.requests) == (True, True, [])


def test_a_redirect_is_not_followed(ufm, client, monkeypatch):
    end_headers = stand_in.Handler.end_headers

    def with_location(handler):
        handler.send_header("Location", f"{ufm.url}/ufmRestV3/elsewhere")
        end_headers(handler)

    monkeypatch.setattr(stand_in.Handler, "end_headers", with_location)
    ufm.fail(302, nth=1)
    assert ("HTTP 302" in refusal(client.probe), len(ufm.requests)) == (True, 1)


class Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        while self.rfile.readline().strip():
            pass
        self.server.tunnels += 1
        with socket.create_connection(self.server.ufm.server_address) as far:
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
            other = {far: self.request, self.request: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@pytest.fixture
def proxy(ufm, monkeypatch):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as server:
        server.ufm, server.tunnels = ufm, 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{server.server_address[1]}")
        monkeypatch.setenv("no_proxy", "")
        yield server
        server.shutdown()


def test_the_proxy_settings_hold_with_and_without_a_pin(ufm, proxy, fingerprint, monkeypatch):
    client_of(ufm).probe()
    client_of(ufm, fingerprint=fingerprint).probe()
    assert fingerprint in refusal(client_of(ufm, fingerprint=OTHER_FINGERPRINT).probe)
    assert (proxy.tunnels, len(ufm.requests)) == (3, 2)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    client_of(ufm, fingerprint=fingerprint).probe()
    assert (proxy.tunnels, len(ufm.requests)) == (3, 3)


def test_a_fingerprint_is_read_as_openssl_and_browsers_print_it(ufm, fingerprint):
    spellings = [
        f"sha256 Fingerprint={fingerprint}\n",
        fingerprint.replace(":", " "),
        fingerprint.replace(":", "").lower(),
    ]
    for text in (fingerprint, *spellings):
        read = read_ufm({"url": ufm.url, "token": stand_in.TOKEN, "fingerprint": text}, problems := Problems(), "ufm")
        assert (problems.found, Client(read).release()) == ([], (6, 18, 0))


@pytest.mark.parametrize(
    ("access", "words"),
    [
        ({"fingerprint": ":".join(["AB"] * 20)}, "64 hexadecimal digits"),
        ({"fingerprint": int("1" * 64)}, "in quotes"),
        ({"fingerprint": OTHER_FINGERPRINT, "ca_file": __file__}, "not both"),
    ],
)
def test_a_fingerprint_that_is_none_or_stands_beside_an_authority_is_refused(access, words):
    read_ufm({"url": "https://ufm", "token": "secret", **access}, problems := Problems(), "ufm")
    assert [words in problem for problem in problems.found] == [True]
