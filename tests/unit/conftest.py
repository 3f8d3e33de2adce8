import pytest
from fleet.fake_host import FakeHost
from hypothesis import settings

from plugins.module_utils._core.converge import Transaction, converge
from plugins.module_utils._subjects import table

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class ComparedHost(FakeHost):
    """Calls a module's comparison directly, without AnsibleModule around it."""

    def compare(self, module, **options):
        given, compare = table.prepare(module, options)
        return compare(self, given)

    def converge(self, module, **options):
        """Return what was done, and what is pending."""
        (given, compare), transaction = table.prepare(module, options), Transaction()
        last = converge(self, compare, given, transaction)
        return [step.summary for step in transaction.started], last.pending


@pytest.fixture
def host(tmp_path):
    return ComparedHost(tmp_path)
