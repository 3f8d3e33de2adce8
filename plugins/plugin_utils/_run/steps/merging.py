"""The one step of the playbook merge."""

from __future__ import annotations

import glob
import os
from datetime import datetime, timezone

from ....module_utils._core.values import Problems
from ....module_utils._fabric.topology.sources import read_text
from ..._model.building import fabric_variables, fail_on, read_output_dir
from ..._model.reading import words
from ..._model.variables import SLICE_PREFIX, shared_value
from ..._report import slices, terminal
from ..call import Call, Result
from .reporting import as_stats, statistics, write_reports
from .starting import discard_results


def merge(call: Call) -> Result:
    problems = Problems()
    variables = fabric_variables(call.read_inventory({}), problems)
    folder = read_output_dir(shared_value("fabric_output_dir", variables, problems), problems)
    patterns = words(shared_value("fabric_merge_reports", variables, problems))
    discard_results(folder, "merge")
    in_play = set(call.play_hosts)
    hosts = [host for host in variables if host in in_play]
    if not hosts:
        problems.found.append("No host of this run is among fabric_hosts. Check -i, --limit and fabric_hosts.")
    fail_on(problems)
    paths = {path for pattern in patterns for path in glob.glob(os.path.expanduser(str(pattern)))}
    reports = [slices.parse(read_text(path), path) for path in sorted(paths)]
    artifacts = {name: value for name, value in variables[hosts[0]].items() if name.startswith(SLICE_PREFIX)}
    reports += [slices.parse(str(value), name, is_artifact=True) for name, value in artifacts.items()]
    report = slices.merged(reports, hosts, datetime.now(timezone.utc).replace(tzinfo=None))
    written = write_reports(folder, "merge", report)
    call.show(terminal.summary(report, written[0]))
    return {"files": written, "passed": report["passed"], **as_stats({"fabric_report": statistics(report)})}
