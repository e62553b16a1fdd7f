"""What one file says about routing. Prefixes and guards meet only when these are composed."""

from typing import NamedTuple, dataclass_transform

import msgspec

ANY_METHOD = "ANY"
HTTP_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
VERBS = frozenset(method.lower() for method in HTTP_METHODS)


class Named(NamedTuple):
    """A handler or a guard."""

    name: str  # "" for something that only brings in other guards, such as a type alias.
    symbol: str = ""  # "path#key", if the repository defines it.


Guards = tuple[Named, ...]


class Place(NamedTuple):
    path: str
    scope: str  # The key of the function that runs the code; "" at the top of the file.
    line: int
    order: int  # Within one scope, a lower one runs first.


@dataclass_transform(frozen_default=True)
class _Part(msgspec.Struct, frozen=True, array_like=True, gc=False, tag=True):
    pass


class Router(_Part):
    """Anything that holds routes: an application, a blueprint, a group, a list of patterns."""

    id: str
    prefix: str = ""
    guards: Guards = ()
    base: str = ""  # The router that a factory built, of which this is one copy.
    is_guess: bool = False  # An untyped parameter, which counts only if a router is passed to it.


class Endpoint(_Part):
    router: str
    at: Place
    framework: str
    method: str
    pattern: str
    handler: Named
    guards: Guards = ()


class Mount(_Part):
    router: str
    at: Place
    child: str
    prefix: str = ""
    guards: Guards = ()
    replaces_prefix: bool = False  # The child's own.
    strips_prefix: bool = True  # If not, the child's patterns already begin with it.
    is_argument: bool = False  # The child is a parameter: the same router by another name.
    is_application: bool = False  # Then the parent's middleware applies, but not its `guards`.
    otherwise: Endpoint | None = None  # For a child that turns out to be a plain handler.
    is_conditional: bool = False  # Known only where it matters: if it would spread guards.


class Middleware(_Part):
    router: str
    at: Place
    guard: Named
    is_ordered: bool  # Whether it guards only what is registered after it.
    is_setup: bool  # Whether it runs whenever the router is made, not just in its own scope.
    only: str = ""  # A regular expression for the start of the patterns that it guards.
    is_global: bool = False  # Whether it also guards the routers above its own.


class Entry(_Part):
    """A server that sends its requests to a router."""

    router: str
    guards: Guards


class Needs(_Part):
    """Dependencies that run before a handler or another dependency."""

    symbol: str
    guards: Guards


Part = Router | Endpoint | Mount | Middleware | Entry | Needs

encode_parts = msgspec.msgpack.Encoder().encode
decode_parts = msgspec.msgpack.Decoder(list[Part]).decode
