import os
from pathlib import Path

import pytest


@pytest.fixture
def samples():
    """Real files from other clusters, which are not the project's to publish."""
    if not os.environ.get("FABRIC_SAMPLES"):
        pytest.skip("FABRIC_SAMPLES is not set")
    return Path(os.environ["FABRIC_SAMPLES"])
