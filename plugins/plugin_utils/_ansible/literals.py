"""Numbers as a YAML file spells them. Ansible hands over only the value: 8 for 010, and 4097 for 0x1001."""

from __future__ import annotations

import contextlib
import linecache
import re

from ansible.errors import AnsibleError

try:
    from ansible._internal._datatag._tags import Origin
except ImportError:  # Before 2.19 a key carries its place itself.
    Origin = None

SPELLING_MATTERS = ("pkey", "fabric_host_number", "offset")


def place_of(key: str) -> tuple[str | None, int | None, int | None]:
    """Its file, line and column, as far as Ansible knows them."""
    if Origin is None:
        return getattr(key, "ansible_pos", (None, None, None))
    origin = Origin.get_tag(key)
    return (origin.path, origin.line_num, origin.col_num) if origin else (None, None, None)


def spelling_of(key: str, value: int) -> str | None:
    """None if the number is from no plain YAML file, or is not the one that stands beside its key there."""
    path, line, column = place_of(key)
    if not (path and line and column):
        return None
    found = re.match(rf"{key} *: +(0x[0-9a-fA-F]+|[0-9]+)\s*([,}}#]|$)", linecache.getline(path, line)[column - 1 :])
    with contextlib.suppress(ValueError):
        if found and int(found[1], 8 if re.match("0[0-9]", found[1]) else 0) == value:
            return found[1]
    return None


def as_written(key: object, value: object) -> object:
    """A mapping's value. Where its spelling matters and is known, a number becomes that text."""
    if not isinstance(key, str) or key not in SPELLING_MATTERS or isinstance(value, bool) or not isinstance(value, int):
        return value
    text = spelling_of(key, value)
    if text and key != "pkey" and text.isdigit() and int(text) != value:
        raise AnsibleError(
            f"YAML reads {text} as octal, which is {value}, not {int(text)}. "
            f"Write `{key}: {int(text)}` if that was meant, or `{key}: {value}` to keep the addresses"
        )
    return text or value


def with_keys_as_written(options: object) -> object:
    """A module's options, in which each pkey is spelt as in its file."""
    if isinstance(options, list):
        return [with_keys_as_written(item) for item in options]
    if not isinstance(options, dict):
        return options
    return {
        key: as_written(key, item) if key == "pkey" else with_keys_as_written(item) for key, item in options.items()
    }
