"""The standing check's code: the very files that verify uses, copied to the host."""

from __future__ import annotations

import ast
import hashlib
import importlib
import sys
from functools import partial
from importlib.util import resolve_name
from types import ModuleType
from typing import TYPE_CHECKING, cast

from ..._core import stored
from ..._core.changes import Changes
from ..._core.host import Host

if TYPE_CHECKING:
    from importlib.abc import InspectLoader

    from ..._probes.standing_check import main  # noqa: F401  # pylint: disable=unused-import  # Ansible sends what a file imports.

LAUNCHER = "/usr/local/sbin/fabric-health-check"
LIBRARY = "/usr/local/lib/fabricops-rdma"
ROOT = __name__.rsplit(".", 3)[0]
ENTRY = "_probes.standing_check.main"


def load(name: str) -> ModuleType:
    """Mitogen sends a file only when it is imported."""
    return importlib.import_module(name)


def imported_by(module: ModuleType, source: str) -> list[str]:
    """The collection's files that the source imports, also inside its functions."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if not isinstance(node, ast.ImportFrom) or not node.level:
            continue
        target = resolve_name("." * node.level + (node.module or ""), module.__name__.rpartition(".")[0])
        is_a_folder = hasattr(load(target), "__path__")
        names += [f"{target}.{member.name}" for member in node.names] if is_a_folder else [target]
    return names


def sources() -> dict[str, str]:
    """By their path below the program's folder."""
    found, waiting = {}, [f"{ROOT}.{ENTRY}"]
    while waiting:
        name = waiting.pop()
        path = f"fabricops_rdma{name[len(ROOT) :].replace('.', '/')}.py"
        if path not in found:
            module = load(name)
            found[path] = cast("str", cast("InspectLoader", module.__loader__).get_source(name))
            waiting += imported_by(module, found[path])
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
