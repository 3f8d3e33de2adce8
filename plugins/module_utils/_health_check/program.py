"""The standing check's code: the very files that verify uses, copied to the host."""

from __future__ import annotations

import hashlib
import importlib
import re
import sys
from functools import partial
from typing import TYPE_CHECKING, cast

from .._core import stored
from .._core.changes import Changes
from .._core.host import Host

if TYPE_CHECKING:
    from importlib.abc import InspectLoader

    from . import main  # noqa: F401  # pylint: disable=unused-import  # Ansible sends what a file imports.

LAUNCHER = "/usr/local/sbin/fabric-health-check"
LIBRARY = "/usr/local/lib/fabricops-rdma"
ROOT = __name__.rsplit(".", 2)[0]
ENTRY = "_health_check.main"
IMPORT = re.compile(r"^ *from (\.\.?)([\w.]*) import (\([^)]*\)|[^#\n]*)", re.MULTILINE)


def imported_by(name: str, source: str) -> list[str]:
    """The collection's files are all one folder deep."""
    found: list[str] = []
    for dots, target, members in IMPORT.findall(source):
        full = f"{name.partition('.')[0]}.{target}".rstrip(".") if dots == "." else target
        found += [full] if "." in full else [f"{full}.{member}" for member in re.findall(r"\w+", members)]
    return found


def source_of(module: str) -> str:
    """Mitogen sends a file only when it is imported."""
    loader = cast("InspectLoader", importlib.import_module(module).__loader__)
    return cast("str", loader.get_source(module))


def sources() -> dict[str, str]:
    """By their path below the program's folder."""
    found, waiting = {}, [ENTRY]
    while waiting:
        name = waiting.pop()
        path = f"fabricops_rdma/{name.replace('.', '/')}.py"
        if path not in found:
            found[path] = source_of(f"{ROOT}.{name}")
            waiting += imported_by(name, found[path])
    return found


def write_all(host: Host, folder: str, files: dict[str, str]) -> None:
    for path, text in files.items():
        host.write(f"{folder}/{path}", text)


def install(changes: Changes) -> None:
    """Each version has a folder of its own, so that a check never starts on half of one."""
    host, files = changes.host, sources()
    folder = f"{LIBRARY}/check-{hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:12]}"
    if differing := {path: text for path, text in files.items() if host.read(f"{folder}/{path}") != text}:
        undo = (lambda: None) if host.exists(folder) else partial(host.remove_tree, folder)
        changes.add(f"install the check's code in {LIBRARY}", partial(write_all, host, folder, differing), undo)
    lines = ["import sys", "", f'sys.path.insert(0, "{folder}")', f"from fabricops_rdma.{ENTRY} import main", ""]
    if not changes.file(LAUNCHER, f"#!{sys.executable} -IS\n" + stored.marked([*lines, "sys.exit(main())"]), 0o755):
        for older in set(host.glob(f"{LIBRARY}/check-*")) - {folder}:
            changes.add(f"remove {older}", partial(host.remove_tree, older))


def remove(changes: Changes) -> None:
    changes.file(LAUNCHER, None)
    if changes.host.exists(LIBRARY):
        changes.add(f"remove {LIBRARY}", partial(changes.host.remove_tree, LIBRARY))
