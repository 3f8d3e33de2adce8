"""Every plugin imports this folder first, so an old controller learns what it lacks before an import crashes."""

from ansible.errors import AnsibleError
from ansible.release import __version__ as CORE_VERSION

# `requires_ansible` in meta/runtime.yml only warns.
if tuple(map(int, CORE_VERSION.split(".")[:2])) < (2, 16):
    raise AnsibleError(
        f"fabricops.rdma needs ansible-core 2.16 or later, and this is {CORE_VERSION}: "
        "run `pip install 'ansible-core>=2.16'` with Python 3.10 or later (on EL 9, `dnf install python3.12`)."
    )
