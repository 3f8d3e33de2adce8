"""Ansible's way into one of the lab's chroots, whose folder is the host's address."""

import shlex
import subprocess
from pathlib import Path

from ansible.plugins.connection import ConnectionBase
from fetched.debian import FetchedChroot
from lab.chroots import Chroot

DOCUMENTATION = """
name: lab_chroot
short_description: A chroot of the lab
description: For tests.
extends_documentation_fragment: [connection_pipelining]
"""


class Connection(ConnectionBase):
    transport = "lab_chroot"
    has_pipelining = True

    def _connect(self):
        return self

    def exec_command(self, cmd, in_data=None, sudoable=True):
        folder = Path(self._play_context.remote_addr)
        command = (FetchedChroot if (folder / "tree").exists() else Chroot)(folder).command(cmd)
        result = subprocess.run(command, input=in_data or b"", capture_output=True, check=False)
        return result.returncode, result.stdout, result.stderr

    def put_file(self, in_path, out_path):
        assert self.exec_command(f"cat > {shlex.quote(out_path)}", Path(in_path).read_bytes())[0] == 0

    def fetch_file(self, in_path, out_path):
        code, content, _errors = self.exec_command(f"cat {shlex.quote(in_path)}")
        assert code == 0
        Path(out_path).write_bytes(content)

    def close(self):
        pass
