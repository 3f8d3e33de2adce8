"""Cached guest images. The scripts in image/ and variants/ do the building, as root."""

from __future__ import annotations

import hashlib
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import places
from .errors import LabError

SCRIPTS = places.SOURCE / "image"
SSH_KEY = places.IMAGES / "ssh_key"
MIRROR = os.environ.get("DEBIAN_MIRROR", "http://deb.debian.org/debian")
RELEASES = {"bookworm", "trixie"}
# Each is made from a release's trees, and only when a lab that has such a guest starts.
VARIANTS = {"bullseye": "bookworm", "selinux": "trixie"}


def is_source(path: Path) -> bool:
    return path.is_file() and path.suffix != ".pyc"


def fingerprint(*sources: Path) -> str:
    files = [path for source in sources for path in sorted([source, *source.rglob("*")]) if is_source(path)]
    return hashlib.sha256(b"".join(path.name.encode() + path.read_bytes() for path in files)).hexdigest()[:12]


def variant_script(release: str) -> Path:
    """For a plain release there is no such file, which adds nothing to a fingerprint."""
    return places.SOURCE / f"variants/{release}.sh"


def trees(release: str) -> Path:
    """The bootstrapped file trees, which change far less often than the image made from them."""
    return places.IMAGES / f"{release}-trees-{fingerprint(SCRIPTS / 'bootstrap.sh', variant_script(release))}"


def folder(release: str) -> Path:
    sources = [SCRIPTS, places.SOURCE / "softib", SSH_KEY, variant_script(release)]
    return places.IMAGES / f"{release}-image-{fingerprint(*sources)}"


def as_root(command: list[str]) -> list[str]:
    return command if os.geteuid() == 0 else ["sudo", *command]


def isolated(command: list[str]) -> list[str]:
    """Run as root in namespaces of its own, so that no mount or process outlasts it."""
    return as_root(["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", *command])


def build_stage(script: Path, target: Path, *arguments: object) -> None:
    if (target / "complete").exists():
        return
    stage = target.name.rsplit("-", 1)[0]
    log = places.IMAGES / f"{stage}.log"
    print(f"lab: building {stage} (log: {log})\n", end="", flush=True)  # In one piece: threads share the line.
    started = time.monotonic()
    outdated = [str(path) for path in places.IMAGES.glob(f"{stage}-*")]
    subprocess.run(as_root(["rm", "-rf", "--one-file-system", *outdated]), check=True)
    target.mkdir()
    command = isolated(["bash", str(script), str(target), *map(str, arguments)])
    with log.open("w") as output:
        build = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, check=False)
    if build.returncode:
        raise LabError(f"building {stage} failed. The end of {log}:\n" + log.read_text(errors="replace")[-2000:])
    (target / "complete").touch()
    print(f"lab: built {stage} in {time.monotonic() - started:.0f} s", flush=True)


def build(release: str) -> None:
    if release in VARIANTS:
        build_stage(variant_script(release), trees(release), trees(VARIANTS[release]), MIRROR)
    else:
        build_stage(SCRIPTS / "bootstrap.sh", trees(release), release, MIRROR)
    build_stage(SCRIPTS / "assemble.sh", folder(release), trees(release), f"{SSH_KEY}.pub")


def ensure(releases: set[str]) -> None:
    places.IMAGES.mkdir(parents=True, exist_ok=True)
    if not SSH_KEY.exists():
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", SSH_KEY], check=True)
    with ThreadPoolExecutor() as pool:
        list(pool.map(build, sorted({VARIANTS.get(release, release) for release in releases})))
        list(pool.map(build, sorted(releases & set(VARIANTS))))
