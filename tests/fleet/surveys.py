"""What drift_info answers on a working fabric, for tests of the controller's pure functions at any size."""

import json
import tempfile
from functools import cache

from .cluster import Cluster
from .models import MODEL, address, guid


@cache
def of_a_client():
    with tempfile.TemporaryDirectory() as folder:
        host = Cluster(folder, 3).provision(MODEL).host("node3")
        answer = host.execute("drift_info", {"diagnose": True})
    return json.dumps({key: answer[key] for key in ("facts", "health", "drift", "ledgers")})


def survey(number):
    """The first host is the master."""
    text = of_a_client().replace(guid(3), guid(number))
    answer = json.loads(text.replace("10.20.0.3", address(20, number)).replace("10.21.0.3", address(21, number)))
    answer["facts"]["devices"][0]["ports"][0].update(lid=number, sm_lid=1, runs_subnet_manager=number == 1)
    return answer
