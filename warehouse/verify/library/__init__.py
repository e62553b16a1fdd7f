"""The functions that `Pure` names: `sqrt` is in `common`, and `java.round` is `round` in `java`."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec

from warehouse.verify.library.entries import PureFunction

__all__ = ["PureFunction", "lookup"]


@cache
def lookup(name: str) -> PureFunction | None:
    """None for one with no implementation, whose result no shown difference may rest on."""
    owner, _, rest = name.partition(".") if "." in name else ("common", "", name)
    module = f"{__name__}.{owner}"
    if not owner.isidentifier() or not find_spec(module):
        return None
    functions: dict[str, PureFunction] = getattr(import_module(module), "FUNCTIONS", {})
    return functions.get(rest) or functions.get(name)
