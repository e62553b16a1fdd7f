"""How the lowering and the rules spell names and the keys of bindings."""

import re

from warehouse.graph.expressions import Expr, Special, Text

# A module, a field and a function may share a name, so a use says which sort it wants.
ANY_SORT, TYPE, CALL, VALUE, MACRO = "", "type", "call", "value", "macro"

CONSTRUCTOR = "<constructor>"
BASES = "<bases>"
WILDCARD = "*"
INCLUDES = ":<includes>"
GLOBAL_WILDCARDS = ":<global>"
MENTIONED = ":<mentioned>"  # The names that a file looks up.

_SEPARATOR = re.compile(r"::|[.\\]")
_TYPE_ARGUMENTS = re.compile(r"<.*>|[\s`]", re.DOTALL)


def wanted(sort: str, name: str) -> str:
    return f"{sort}\t{name}" if sort else name


def sort_and_name(spelled: str) -> tuple[str, str]:
    sort, _, name = spelled.rpartition("\t")
    return sort, name


def segments(path: str) -> list[str]:
    """The first is empty if the path starts at the root."""
    return _SEPARATOR.split(_TYPE_ARGUMENTS.sub("", path))


def joined(prefix: str, name: str) -> str:
    """The key of a scope's definitions of `name`."""
    return f"{prefix}.{name}" if prefix else name


def frame_key(scope: str) -> str:
    return f"{scope}:"


def import_key(scope: str, name: str) -> str:
    return f"{scope}:{name}"


def namespace_key(name: str) -> str:
    return f"{name}::"


def extension_key(owner: str, name: str) -> str:
    """The key of what is added, away from their declarations, to all types named `owner`."""
    return f"{owner}::{name}"


def namespace(name: str) -> Expr:
    return Special("namespace", (Text(name),))
