import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from fleet.fake_host import FakeHost
from hypothesis import settings

from plugins.module_utils._core.converge import Transaction, converge
from plugins.module_utils._drift import subjects

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class ComparedHost(FakeHost):
    """Calls a module's comparison directly, without AnsibleModule around it."""

    def compare(self, module, **options):
        spec, compare = subjects.load(module)
        return compare(self, ArgumentSpecValidator(spec).validate(options).validated_parameters)

    def converge(self, module, **options):
        """Return what was done, and what is pending."""
        (spec, compare), transaction = subjects.load(module), Transaction()
        last = converge(self, compare, ArgumentSpecValidator(spec).validate(options).validated_parameters, transaction)
        return [step.summary for step in transaction.started], last.pending


@pytest.fixture
def host(tmp_path):
    return ComparedHost(tmp_path)
