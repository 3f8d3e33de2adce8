"""Write what this tree makes of a release's models: `python -m released.record tests/released/1.1.0 5`.

Run it once, at the release's commit. The last argument is the number of hosts.
"""

import json
import shutil
import stat
import sys
import tempfile
from pathlib import Path

import yaml
from fleet.cluster import Cluster
from stand_ins import ufm as stand_in

from plugins.module_utils._subjects.health_check import program

from .hosts import cluster_of, run_standing_check, with_packages_alone
from .names import all_names

STORED_UNDER = ("/etc/", "/usr/local/", "/var/lib/fabricops-rdma/")
UFM_HOSTS = 4
UFM_URL = "https://ufm.example.org"  # In place of the stand-in's, whose port changes.


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1) + "\n")


def stored_files(host, bare_host):
    """Those that no package brought. The standing check's code is left out: git has it."""
    found, of_packages = {}, bare_host.files()
    for path, content in sorted(host.files().items()):
        if not path.startswith(STORED_UNDER) or path.startswith(program.LIBRARY) or content == of_packages.get(path):
            continue
        if isinstance(content, str):
            found[path] = {"link": host.link(path)}
        else:
            mode = stat.S_IMODE(Path(host.root + path).stat().st_mode)
            found[path] = {"mode": f"{mode:o}", "text": content[1].replace(sys.executable, "/usr/bin/python3")}
    return found


def record_hosts(release, scratch, count):
    cluster, bare = cluster_of(scratch / "set-up", count), cluster_of(scratch / "bare", count)
    model = yaml.safe_load((release / "model.yml").read_text())
    cluster.play("site", model).passed()
    write_json(release / "site.json", cluster.play("site", model).unchanged().report)
    plan = json.loads((cluster.output / "plan.json").read_text())
    write_json(release / "plan.json", {**plan, "output_dir": "/fabric-output"})
    write_json(release / "verify.json", cluster.play("verify", model).passed().report)
    shutil.copy(cluster.output / "topology-default.json", release)
    files = {}
    for name in cluster.names:
        assert run_standing_check(cluster.host(name)) == 0
        bare_host = with_packages_alone(bare, name, name in model["fabric_subnet_managers"])
        files[name] = stored_files(cluster.host(name), bare_host)
    write_json(release / "hosts.json", files)


def record_ufm(folder, scratch):
    cluster, model = Cluster(scratch / "ufm", UFM_HOSTS), yaml.safe_load((folder / "model.yml").read_text())

    def sweep(ufm):
        cluster.start_switch_manager(partitions=ufm.partitions_conf("limited"))

    with stand_in.Ufm(scratch, sweep) as ufm:
        sweep(ufm)
        model["fabric_planes"][0]["ufm"] = {"url": ufm.url, "token": stand_in.TOKEN, "ca_file": ufm.ca_file}
        cluster.play("site", model).passed()
    for ledger in cluster.output.glob("ufm-*.json"):
        (folder / ledger.name).write_text(ledger.read_text().replace(ufm.url, UFM_URL))
    write_json(folder / "partitions.json", {hex(pkey): partition for pkey, partition in ufm.partitions.items()})


if __name__ == "__main__":
    release = Path(sys.argv[1])
    (release / "names.txt").write_text("".join(f"{name}\n" for name in sorted(all_names())))
    with tempfile.TemporaryDirectory() as scratch:
        record_hosts(release, Path(scratch), int(sys.argv[2]))
        record_ufm(release / "ufm", Path(scratch))
