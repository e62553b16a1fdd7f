"""Tells routers apart. Their type says only what they are, so this finds where each was made."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple
from zlib import crc32

from msgspec.structs import replace

from warehouse.graph import expressions as e
from warehouse.graph.facts import FUNCTION_KINDS, Reference
from warehouse.graph.frameworks.code import MOST_STEPS, Api, Code, id_of
from warehouse.graph.frameworks.parts import (
    Endpoint,
    Guards,
    Middleware,
    Mount,
    Named,
    Place,
    Router,
)
from warehouse.graph.frameworks.scan import Scan
from warehouse.graph.linking.project import Symbol

RETURNED = "return"  # Stands for a function's result, like a variable of its own.
_UNTYPED = "?"


class Origin(NamedTuple):
    path: str
    key: str  # Of the variable or parameter that first held it.
    made: Code
    base: "Origin | None" = None  # Inside the factory that returned it.

    @property
    def id(self) -> str:
        return f"{self.path}#{self.key}"


class Routing:
    """A framework whose routers are objects. A subclass reads its calls in `read`."""

    framework: ClassVar[str]
    api: ClassVar[Api]  # What makes a router, and the types of one.
    names: ClassVar[frozenset[str]]  # Of the calls to read.
    fluent: ClassVar[frozenset[str]] = frozenset()  # Methods that return their receiver.
    is_ordered: ClassVar[bool] = False

    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        self._declared: dict[str, Router] = {}

    @classmethod
    def find(cls, scan: Scan) -> None:
        if calls := scan.calls(cls.names):
            routing = cls(scan)
            for reference, call in calls:
                if reference.name in cls.api.names:
                    routing.routers(call, reference.owner)
                routing.read(reference, call)
            if any(not each.is_guess for each in routing._declared.values()):
                routing._follow_arguments()
                routing._follow_returns()
            scan.parts += routing._declared.values()

    def read(self, reference: Reference, call: Code) -> None:
        raise NotImplementedError

    def describe(self, origin: Origin) -> Router:
        return Router(origin.id)

    def is_router(self, made: Code) -> bool:
        return bool(made.is_a(self.api))

    def routers(self, code: Code, owner: str) -> list[Origin]:
        """The routers that `code` may be."""
        found = [x for x in self._origins(code, owner, "", MOST_STEPS) if self.is_router(x.made)]
        for origin in found:
            self._declare(origin)
        return found

    def _declare(self, origin: Origin) -> None:
        if origin.id in self._declared:
            return
        router = self.describe(origin._replace(made=self._initial_value(origin)))
        # What a test does to its own copy of an application says nothing of the real one.
        if origin.base and not self.scan.has_tests:
            self._declare(origin.base)
            router = replace(router, base=origin.base.id)
        self._declared[origin.id] = router

    def _initial_value(self, origin: Origin) -> Code:
        """A declared type hides the call that made a router from all but its own file."""
        if type(origin.made.expr) is e.Instance and origin.path == self.scan.file.path:
            for reference in reversed(self.scan.references):
                if reference.owner == origin.key and reference.kind == "call":
                    return self.scan.code(reference.expr)
        return origin.made

    def receivers(self, reference: Reference, call: Code) -> list[Origin]:
        """The routers that a method is called on, or a guess that it is an untyped parameter."""
        if not call.method:
            return []
        scope = self.scan.definition(self.scan.place(reference).scope) if _is_blank(call) else None
        if not scope:
            return self.routers(call.receiver, reference.owner)
        guess = Origin(self.scan.file.path, f"{scope.key}:{_UNTYPED}", call.receiver)
        self._declared[guess.id] = Router(guess.id, is_guess=True)
        return [guess]

    def parents(self, reference: Reference, call: Code) -> list[str]:
        """What a router is mounted on. Its prefix holds even if we cannot tell what that is."""
        known = [] if _is_blank(call) else self.routers(call.receiver, reference.owner)
        unknown = f"{self.scan.file.path}#{self.scan.place(reference).scope}:{_UNTYPED}"
        return [each.id for each in known] or [unknown]

    def add_endpoint(
        self, reference: Reference, router: Origin, method: str, pattern: str, target: "Target"
    ) -> None:
        place = self.scan.place(reference)
        self.scan.parts.append(Endpoint(router.id, place, self.framework, method, pattern, *target))

    def add_middleware(
        self,
        reference: Reference,
        routers: list[Origin],
        guards: Guards,
        *,
        only: str = "",
        is_global: bool = False,
    ) -> None:
        if len(routers) != 1 or not guards or self.scan.is_conditional(reference):
            return
        place, (router,) = self.scan.place(reference), routers
        home = router.key.rpartition(":")[0]
        is_setup = router.path == place.path and home == place.scope
        if not (self.is_ordered or place.scope or self.scan.has_tests):
            is_setup = True  # Importing the module registers it, whichever comes first.
        self.scan.parts += (
            Middleware(router.id, place, guard, self.is_ordered, is_setup, only, is_global)
            for guard in guards
        )

    def _origins(self, code: Code, owner: str, key: str, steps: int) -> Iterator[Origin]:
        if not steps:
            return
        if variable := code.held():
            held_in, content = variable
            owner = held_in.rpartition(":")[0] if ":" in held_in else held_in or owner
            yield from self._origins(content, owner, held_in or key, steps - 1)
        elif type(code.expr) is e.Either:
            for option in code.expr.options:
                yield from self._origins(code.at(option), owner, key, steps - 1)
        elif code.method in self.fluent:
            yield from self._origins(code.receiver, owner, "", steps - 1)
        elif code.method == "__next__":  # The variable of a loop over a list.
            for item in code.receiver.receiver.items():
                yield from self._origins(item, owner, "", steps - 1)
        elif factory := self._factory(code):
            returned = code.inside(factory, factory.definition.signatures[0].returns)
            for base in self._returned(factory, returned, steps - 1):
                yield Origin(code.file.path, key or unnamed(owner, code), base.made, base)
        else:
            yield Origin(code.file.path, key or unnamed(owner, code), code)

    def _factory(self, code: Code) -> Symbol | None:
        """The repository's function that `code` calls, unless it is the framework's own."""
        function = code.callee.followed().symbol() if type(code.expr) is e.Call else None
        if not function or function.definition.kind not in FUNCTION_KINDS:
            return None
        return function if function.definition.signatures and not self.makes(code) else None

    def makes(self, call: Code) -> bool:
        """Whether a call is the framework's own way to make a router."""
        return bool(call.callee.is_a(self.api))

    def _returned(self, factory: Symbol, returned: Code, steps: int) -> Iterator[Origin]:
        key = factory.definition.key
        if type(returned.expr) is not e.Instance:
            yield from self._origins(returned, key, "", steps)
        else:  # A declared type hides which variable is returned. Its own file says which.
            yield Origin(factory.file.path, f"{key}:{RETURNED}", returned)

    def _follow_arguments(self) -> None:
        """Mount a function's parameter on each router that is passed to it."""
        for reference, call in self.calls_with_arguments():
            for position, argument in enumerate(call.arguments):
                if type(argument.expr) is not e.Text and (parameter := _parameter(call, position)):
                    for router in self.routers(argument, reference.owner):
                        self._pass(reference, router, parameter)

    def calls_with_arguments(self) -> list[tuple[Reference, Code]]:
        others = (x for x in self.scan.references if x.kind == "call" and x.name not in self.names)
        return [(each, self.scan.code(each.expr)) for each in others]

    def _follow_returns(self) -> None:
        """Say which router a function returns, where its declared type hides that."""
        path = self.scan.file.path
        keys = (id_.removeprefix(f"{path}#").rpartition(":")[0] for id_ in list(self._declared))
        for function in filter(None, map(self.scan.definition, dict.fromkeys(keys))):
            is_declared = any(type(each.returns) is e.Instance for each in function.signatures)
            if is_declared and (code := self.scan.returned(function)):
                result = f"{path}#{function.key}:{RETURNED}"
                place = Place(path, function.key, function.end_line, len(self.scan.references))
                children, guards = self.returned(code, function.key)
                self.scan.parts += (Mount(result, place, each, "", guards) for each in children)

    def returned(self, code: Code, owner: str) -> tuple[list[str], Guards]:
        """The routers in what a function returns, and the guards that are wrapped around them."""
        return [each.id for each in self.routers(code, owner)], ()

    def _pass(self, reference: Reference, router: Origin, parameter: str) -> None:
        place, in_branch = self.scan.place(reference), self.scan.is_conditional(reference)
        mount = Mount(router.id, place, parameter, is_argument=True, is_conditional=in_branch)
        self.scan.parts.append(mount)


class Target(NamedTuple):
    handler: Named
    guards: Guards = ()


def unnamed(owner: str, made: Code) -> str:
    """A key for a router that no variable holds."""
    return f"{owner}:{crc32(repr(made.expr).encode()):x}"


def _is_blank(call: Code) -> bool:
    return type(call.receiver.expr) is e.Unknown


def _parameter(call: Code, position: int) -> str | None:
    function = call.callee.followed().symbol()
    if not function or not function.definition.signatures:
        return None
    parameters = function.definition.signatures[0].parameters
    if position >= len(parameters):
        return None
    is_typed = type(parameters[position].type) is not e.Unknown
    return f"{id_of(function)}:{parameters[position].name if is_typed else _UNTYPED}"
