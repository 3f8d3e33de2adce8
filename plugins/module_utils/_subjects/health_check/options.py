"""Options of the health_check module."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.options import STATE, Spec, WithState
from ..._core.values import Problems, absolute_path, choice, integer, matching
from ..._fabric.catalogue import KINDS
from ..._fabric.network import EXPECTED_NETWORK, ExpectedNetwork, ExpectedOptions, read_expected_network

OPTIONS: Spec = {
    "run_from": {"type": "list", "elements": "str", "choices": ["timer", "slurm", "nhc"], "default": ["timer"]},
    "interval": {"type": "int", "default": 60},
    "drain": {"type": "bool", "default": False},
    "slurm_node": {"type": "str"},
    "slurm_bin": {"type": "path"},
    "boot_grace": {"type": "int", "default": 300},
    "metrics_dir": {"type": "path"},
    "switches": {"type": "bool", "default": False},
    "ignore": {"type": "list", "elements": "str", "default": []},
    "networks": {"type": "list", "elements": "dict", "default": [], "options": EXPECTED_NETWORK},
    **STATE,
}
# One node, and never a list or a range, which scontrol would take too.
node_name = matching(r"(?!(?i:all)$)[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", "the name of one Slurm node")


class _Plain(WithState, total=False):
    run_from: list[str]
    interval: int
    drain: bool
    slurm_node: str | None
    slurm_bin: str | None
    boot_grace: int
    metrics_dir: str | None
    switches: bool
    ignore: list[str]


class Options(_Plain, total=False):
    networks: Sequence[ExpectedOptions]


class Wanted(_Plain, total=False):
    """The options once they are read."""

    networks: list[ExpectedNetwork]


def read_options(options: Options, problems: Problems, prefix: str = "") -> Wanted:
    return {
        **options,
        "interval": problems.read(f"{prefix}interval", options["interval"], integer(5, 86400)) or 0,
        "boot_grace": problems.read(f"{prefix}boot_grace", options["boot_grace"], integer(0, 86400)) or 0,
        "slurm_node": problems.read(f"{prefix}slurm_node", options["slurm_node"], node_name),
        "slurm_bin": problems.read(f"{prefix}slurm_bin", options["slurm_bin"], absolute_path),
        "metrics_dir": problems.read(f"{prefix}metrics_dir", options["metrics_dir"], absolute_path),
        "ignore": problems.read_each(f"{prefix}ignore", options["ignore"], choice(*KINDS)),
        "networks": [
            read_expected_network(network, problems, f"{prefix}networks[{index}]")
            for index, network in enumerate(options["networks"])
        ],
    }
