"""The second line of defence: while a module runs, Python itself refuses whatever would touch the real machine."""

import contextlib
import os
import sys

from .errors import Unsimulated

FORBIDDEN = {
    *("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork", "os.forkpty", "os.kill", "os.killpg"),
    *("socket.__new__", "socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr", "syslog.syslog"),
}
# With the positions of the paths among the event's arguments.
FOLLOW_A_LINK = {"open": [0], "os.chmod": [0], "os.chown": [0], "os.truncate": [0], "os.utime": [0], "os.setxattr": [0]}
CHANGE_A_FOLDER = {
    **{event: [0] for event in ("os.mkdir", "os.remove", "os.rmdir", "shutil.rmtree")},
    "os.rename": [0, 1],
    "os.link": [0, 1],
    "os.symlink": [1],
}
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
allowed_folders, refusals = [], []


def touched_paths(event, arguments):
    if event == "open" and not arguments[2] & WRITING:
        return
    if event in ("os.remove", "os.rmdir") and arguments[1] not in (None, -1):  # Inside a tree that was checked.
        return
    for position in FOLLOW_A_LINK.get(event) or CHANGE_A_FOLDER[event]:
        if not isinstance(arguments[position], int):
            path = os.fsdecode(arguments[position])
            yield os.path.realpath(path if event in FOLLOW_A_LINK else os.path.dirname(path))


def refuse(reason):
    refusals.append(reason)
    raise Unsimulated(reason)


def check(event, arguments):
    if not allowed_folders:
        return
    if event in FORBIDDEN:
        refuse(f"{event} would reach the real machine")
    if event in FOLLOW_A_LINK or event in CHANGE_A_FOLDER:
        for path in touched_paths(event, arguments):
            if not f"{path}/".startswith(allowed_folders[-1]):
                refuse(f"{event} on {path}, which is outside the fake root")


@contextlib.contextmanager
def around(folder):
    allowed_folders.append(f"{os.path.realpath(folder)}/")
    try:
        yield
    finally:
        allowed_folders.pop()
        if refusals:  # Also if the module has caught the error and gone on.
            reasons = "; ".join(refusals)
            refusals.clear()
            raise Unsimulated(reasons)


sys.addaudithook(check)
