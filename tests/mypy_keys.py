"""A plugin for mypy, which by itself lets a misspelt key or name pass in `.get("key")` and in `"key" in ...`."""

from __future__ import annotations

from collections.abc import Callable

from mypy.nodes import ComparisonExpr, StrExpr, TupleExpr
from mypy.plugin import MethodContext, Plugin
from mypy.plugins.default import DefaultPlugin
from mypy.types import Instance, LiteralType, Type, TypedDictType, flatten_nested_unions, get_proper_type


def literals_of(union: Type) -> set[object] | None:
    """The values of a Literal. None for any other type."""
    members = [get_proper_type(member) for member in flatten_nested_unions([union])]
    literals = [member for member in members if isinstance(member, LiteralType)]
    return {literal.value for literal in literals} if len(literals) == len(members) else None


def keys_of(container: Type) -> set[object] | None:
    """A TypedDict's keys, or the Literals that a collection can hold. None if it can hold any."""
    container = get_proper_type(container)
    if isinstance(container, TypedDictType):
        return set(container.items)
    if not isinstance(container, Instance) or not container.args:
        return None
    return literals_of(container.args[0])


def has_a_misspelling(call: MethodContext) -> bool:
    if not call.args or not call.args[0]:
        return False
    sought = call.args[0][0]
    if isinstance(sought, StrExpr):  # options.get("key"), or "key" in options
        known, written = keys_of(call.type), [sought]
    elif isinstance(call.context, ComparisonExpr) and isinstance(among := call.context.operands[-1], TupleExpr):
        known = literals_of(call.arg_types[0][0])  # module in ("one", "another")
        written = [item for item in among.items if isinstance(item, StrExpr)]
    else:
        return False
    return known is not None and any(text.value not in known for text in written)


class Keys(Plugin):
    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], Type] | None:
        if not fullname.endswith((".get", ".__contains__")):
            return None
        usual = DefaultPlugin(self.options).get_method_hook(fullname)

        def check(call: MethodContext) -> Type:
            if has_a_misspelling(call):
                # mypy would drop an error about `in`, and try the container as an iterable of any text.
                errors = call.api.msg.errors
                filters, errors._watchers = errors._watchers, []
                call.api.fail("A key or name here is not one that its type has", call.context)
                errors._watchers = filters
            return usual(call) if usual else call.default_return_type

        return check


def plugin(_version: str) -> type[Plugin]:
    return Keys
