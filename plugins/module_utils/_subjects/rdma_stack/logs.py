"""Finding the cause of a failed install in the vendor's output and in the logs that it points to."""

from __future__ import annotations

import re

from ..._core.commands import TIMED_OUT, Result
from ..._core.errors import FabricError
from ..._core.host import Host

EXIT_CODES = {
    2: "the firmware updater or image is missing",
    22: "an unknown option",
    28: "not enough disk space",
    171: "no adapter was found",
    172: "a prerequisite is not met",
    173: "mst did not start",
    174: "other packages depend on the old stack",
}
TELLING = re.compile(
    r"error[:!]|^E: |fail|not supported|unsupported|does not have drivers|is required|not installed|no space"
    r"|attempting to remove|not distributed|can't locate|^(yum|dnf|zypper) install|(Depends|Conflicts|Breaks): ",
    re.IGNORECASE,
)
# How dnf and zypper say that packages do not fit together: the lines that are indented under it name them.
PROBLEM = re.compile(r"\bProblem(?: \d+)?: .*(?:\n {2,}\S.*)*")
POINTER = re.compile(r"(?:See|Consult)(?: log file)? (/\S+\.log)")
MOST_LOGS = 4
MOST_LINES = 6


def telling_lines(text: str) -> list[str]:
    text = re.sub(r"\x1b\[[0-9;]*m", "", text)
    if problems := PROBLEM.findall(text):
        return [" ".join(problem.split())[:1000] for problem in problems[:MOST_LINES]]
    lines = [line.strip()[:300] for line in text.splitlines() if line.strip()]
    return list(dict.fromkeys(filter(TELLING.search, lines)))[:MOST_LINES] or lines[-3:]


def cause(host: Host, output: str) -> str:
    """The installer points to a package's log, and that to the compiler's."""
    parts, waiting = [" | ".join(telling_lines(output))], POINTER.findall(output)
    seen: set[str] = set()
    while waiting and len(seen) < MOST_LOGS:
        path = waiting.pop()
        text = None if path in seen else host.read(path)
        if text:
            seen.add(path)
            parts.append(f"{path} says: {' | '.join(telling_lines(text))}")
            waiting += POINTER.findall(text)
    return " ".join(parts)


def meaning_of(result: Result) -> str | None:
    if result.code == TIMED_OUT:
        return "it ran out of time"
    if "Can't locate" in result.output:  # Perl's own code for that is 2 as well.
        return "a Perl module is missing"
    is_vendors = result.argv[0].endswith(("mlnxofedinstall", "ofed_uninstall.sh", "mlnx_fw_updater.pl"))
    return EXIT_CODES.get(result.code) if is_vendors else None


def require(host: Host, result: Result, what: str) -> Result:
    if not result.ok:
        meaning = f" ({meaning_of(result)})" if meaning_of(result) else ""
        raise FabricError(f"{what} ended with code {result.code}{meaning}: {cause(host, result.output)}")
    return result


def check_firmware_update(host: Host, output: str) -> None:
    """Its failure does not show in the exit code."""
    if re.search(r"Failed to update Firmware", output, re.IGNORECASE):
        raise FabricError(f"The stack is installed, but the firmware update failed: {cause(host, output)}")


def missing_packages(output: str) -> list[str]:
    lists = re.findall(r"(?:^(?:yum|dnf|zypper|apt-get|apt) install |missing packages:\n)(.+)", output, re.MULTILINE)
    return list(dict.fromkeys(name for name in " ".join(lists).split() if re.fullmatch(r"\w[\w.+-]*", name)))
