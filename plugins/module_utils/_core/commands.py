"""Child processes, always with a time limit and never through a shell."""

from __future__ import annotations

import contextlib
import os
import shlex
import signal
import subprocess
from typing import NamedTuple

from .errors import FabricError

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
TIMED_OUT = 124
NOT_FOUND = 127


class Result(NamedTuple):
    argv: list[str]
    code: int
    out: str
    err: str = ""

    @property
    def ok(self) -> bool:
        return self.code == 0

    @property
    def output(self) -> str:
        return "\n".join(part.strip() for part in (self.out, self.err) if part.strip())

    def require(self) -> Result:
        if not self.ok:
            ending = "ran out of time" if self.code == TIMED_OUT else f"ended with code {self.code}"
            raise FabricError(f"`{shlex.join(self.argv)}` {ending}: {self.output[-2000:]}")
        return self


def search_path() -> str:
    return f"{os.environ.get('PATH') or SYSTEM_PATH}:{SYSTEM_PATH}"


def environment(extra: dict[str, str] | None = None) -> dict[str, str]:
    return {**os.environ, "PATH": search_path(), "LC_ALL": "C", "LANGUAGE": "C", **(extra or {})}


def run_process(argv: list[str], timeout: float, stdin: str = "", env: dict[str, str] | None = None) -> Result:
    pipe = subprocess.PIPE
    try:
        # AnsibleModule.run_command has no time limit, and a wedged adapter makes tools hang.
        process = subprocess.Popen(  # pylint: disable=ansible-bad-function
            argv, stdin=pipe, stdout=pipe, stderr=pipe, env=environment(env), start_new_session=True
        )
    except OSError as error:
        return Result(argv, NOT_FOUND, "", f"cannot run {argv[0]}: {error.strerror}")
    try:
        out, err = process.communicate(stdin.encode(), timeout=timeout)
        code = process.returncode
    except subprocess.TimeoutExpired as expired:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        with contextlib.suppress(subprocess.TimeoutExpired):  # A process stuck in the kernel outlives SIGKILL.
            process.communicate(timeout=5)
        out, err, code = expired.stdout or b"", expired.stderr or b"", TIMED_OUT
    return Result(argv, code, out.decode(errors="replace"), err.decode(errors="replace"))
