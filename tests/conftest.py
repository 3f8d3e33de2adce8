import os
from pathlib import Path

import pytest
from scenario.playbooks import deprecations


@pytest.fixture
def samples():
    """Real files from other clusters, which are not the project's to publish."""
    if not os.environ.get("FABRIC_SAMPLES"):
        pytest.skip("FABRIC_SAMPLES is not set")
    return Path(os.environ["FABRIC_SAMPLES"])


@pytest.fixture(scope="session")
def ansible_log(tmp_path_factory):
    """Every Ansible that a test starts writes to it, whoever reads its output."""
    path = tmp_path_factory.mktemp("ansible") / "log"
    path.touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANSIBLE_LOG_PATH", str(path))
        patch.setenv("ANSIBLE_DEPRECATION_WARNINGS", "true")
        yield path


@pytest.fixture(autouse=True)
def nothing_is_deprecated(ansible_log):
    yield
    text = ansible_log.read_text(errors="replace")
    ansible_log.write_text("")
    assert deprecations(text) == []
