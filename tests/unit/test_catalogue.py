"""The catalogue of findings."""

from typing import get_args

from plugins.module_utils._core.codes import Code
from plugins.module_utils._fabric.catalogue import KINDS


def test_the_type_of_a_code_has_exactly_the_catalogues_codes():
    assert sorted(get_args(Code)) == sorted(KINDS)


def test_no_kind_explains_itself_even_by_way_of_others():
    """The verdict would drop every finding of the circle, and the run would pass."""
    for code, kind in KINDS.items():
        following = set(kind.explains)
        for _step in KINDS:
            following |= {later for earlier in following for later in KINDS[earlier].explains}
        assert code not in following
