"""The real netplan reads what adoption leaves of a site's file."""

from lab.chroots import Chroot
from stand_ins.netplan_files import FILES

from plugins.module_utils._subjects.ipoib.providers.netplan_entries import without_entry

NETWORKS = [{"name": "a", "port": "ib0", "addresses": ["10.20.0.7/16"]}]
GENERATE = "for root in /mnt/*/*; do chmod 600 $root/etc/netplan/*; /lib/netplan/generate --root-dir $root; done"


def generated(root):
    return {path.name: path.read_text() for path in root.glob("run/systemd/network/*.network")}


def test_only_the_adopted_interface_changes(tmp_path):
    with Chroot.made(tmp_path) as chroot:
        for number, (text, _rest) in enumerate(FILES.values()):
            for moment, content in (("before", text), ("after", without_entry("ib0", text))):
                folder = chroot.shared / f"{number}/{moment}/etc/netplan"
                folder.mkdir(parents=True)
                (folder / "50-site.yaml").write_text(content)
        chroot.sh(f"{GENERATE}; chmod -R a+rX /mnt")
        for number, spelling in enumerate(FILES):
            before, after = (generated(chroot.shared / f"{number}/{moment}") for moment in ("before", "after"))
            assert "Destination=10.9.0.0/16" in before.pop("10-netplan-ib0.network"), spelling
            assert after == before, spelling


def test_the_module_adopts_with_the_library_that_netplan_brings(tmp_path, run_module):
    before, after = FILES["an anchor that another uses"]
    with Chroot.made(tmp_path / "host") as chroot:
        (chroot.shared / "50-site.yaml").write_text(before)
        chroot.sh("install -D -m 600 /mnt/50-site.yaml /etc/netplan/50-site.yaml; systemctl enable systemd-networkd")
        result = run_module(chroot, "ipoib", networks=NETWORKS, provider="netplan", adopt=True)
        assert "adopt ib0 without routes 10.9.0.0 10.20.0.1" in result["changes"], result
        assert chroot.sh("cat /etc/netplan/50-site.yaml") == after.strip()
        chroot.sh("mv /usr/lib/python3/dist-packages/yaml /tmp")
        assert "/usr/bin/python3 lacks PyYAML" in run_module(chroot, "ipoib", networks=[])["msg"]
