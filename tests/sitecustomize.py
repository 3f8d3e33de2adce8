"""Python imports this at its start where tests/ is on PYTHONPATH, and so in every Ansible that a test runs."""

import warnings

warnings.filterwarnings(
    "error", category=DeprecationWarning, module=r"(ansible_collections\.fabricops\.rdma\.)?plugins\."
)
