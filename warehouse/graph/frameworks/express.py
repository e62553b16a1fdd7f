"""Express: applications, routers, `use` and `route()` chains."""

import re

from warehouse.graph import expressions as e
from warehouse.graph.facts import Reference
from warehouse.graph.frameworks.code import MOST_STEPS, Api, Code, guards_in, spread
from warehouse.graph.frameworks.handlers import handler_name, is_function, unwrap, wrapper_guards
from warehouse.graph.frameworks.parts import ANY_METHOD, VERBS, Guards, Mount
from warehouse.graph.frameworks.routers import Routing, Target
from warehouse.graph.frameworks.urls import UNKNOWN_PART, rooted
from warehouse.graph.linking.values import Atom, External, Object
from warehouse.graph.syntax import text_of

_ROUTES = VERBS | {"all"}
_ERROR_HANDLER_PARAMETERS = 4
_REQUIRED_AND_CALLED = re.compile(r"require\([^()]*\)\(([\w$, ]+)\)")


class Express(Routing):
    framework = "express"
    api = Api(
        "express express-serve-static-core express-promise-router",
        "express Express Application Router IRouter express-promise-router",
    )
    fluent = _ROUTES | {"use"}
    names = fluent | {"express", "Router"}
    is_ordered = True

    def is_router(self, made: Code) -> bool:
        return type(made.expr) in (e.Call, e.Instance) and super().is_router(made)

    def read(self, reference: Reference, call: Code) -> None:
        if reference.name == "use":
            self._use(reference, call)
        elif reference.name in _ROUTES and call.arguments:
            self._route(reference, call)

    def _route(self, reference: Reference, call: Code) -> None:
        arguments, chain = call.arguments, _route_chain(call)
        call, earlier = chain or (call, [])
        if chain:
            arguments = [*call.arguments[:1], *arguments]
        if len(arguments) < 2 or not (routers := self.receivers(reference, call)):
            return
        patterns, handlers = _patterns(arguments[0]), _in_sequence(arguments[1:])
        if not handlers:
            return
        handler, wrappers = unwrap(handlers[-1])
        guards = guards_in(earlier + handlers[:-1]) + wrapper_guards(wrappers)
        target = Target(handler_name(handler, reference.owner), guards)
        method = ANY_METHOD if reference.name == "all" else reference.name.upper()
        for router in routers:
            for pattern in patterns:
                self.add_endpoint(reference, router, method, pattern, target)

    def _use(self, reference: Reference, call: Code) -> None:
        arguments, prefixes = call.arguments, [""]
        if arguments and (listed := _patterns(arguments[0])) and len(arguments) > 1:
            arguments, prefixes = arguments[1:], listed
        place, receivers = self.scan.place(reference), self.receivers(reference, call)
        passed: Guards = ()
        for argument in _in_sequence(arguments) if receivers else ():
            if children := self.routers(argument, reference.owner):
                self.scan.parts += (
                    Mount(parent.id, place, child.id, prefix, passed)
                    for parent in receivers
                    for child in children
                    for prefix in prefixes
                )
            else:
                passed += guards_in([argument])
        if UNKNOWN_PART not in "".join(prefixes):
            self.add_middleware(reference, receivers, passed, only="|".join(map(_below, prefixes)))

    def calls_with_arguments(self) -> list[tuple[Reference, Code]]:
        """Also `require("./routes")(app)`, which calls nothing by name."""
        calls = super().calls_with_arguments()
        for reference in self.scan.references:
            if reference.kind != "import" or type(reference.expr) is not e.Import:
                continue
            for node in self.scan.nodes_on(reference.line):
                is_call = node.type == "call_expression"
                if is_call and (found := _REQUIRED_AND_CALLED.fullmatch(text_of(node))):
                    given = tuple(e.Name(name.strip()) for name in found[1].split(","))
                    call = e.Call(e.Special("require", (reference.expr,)), given)
                    calls.append((reference, self.scan.code(call)))
        return calls


def _route_chain(call: Code) -> tuple[Code, list[Code]] | None:
    """The `route(path)` that a call is chained to, and what `all` has put before it."""
    earlier: list[Code] = []
    for _ in range(MOST_STEPS):
        call = call.receiver.followed()
        if call.method == "route":
            return call, earlier
        if call.method not in _ROUTES:
            break
        if call.method == "all":
            earlier[:0] = _in_sequence(call.arguments)
    return None


def _patterns(argument: Code) -> list[str]:
    """Empty if the argument is plainly no path. Below a prefix, "/" adds nothing."""
    items = argument.items()
    if not items or not _may_be_path(items[0]):
        return []
    texts = (each.text() for each in items)
    return [rooted(UNKNOWN_PART if text is None else text).rstrip("/") for text in texts]


def _may_be_path(code: Code) -> bool:
    if code.text() is not None:
        return True
    held = code.followed()
    if type(held.expr) is e.Call or is_function(held):
        return False
    return not any(map(_is_object, held.value()))


def _is_object(atom: Atom) -> bool:
    """One of the repository's, or a package's export: unlike `process.env.PREFIX`, no string."""
    if type(atom) is Object:
        return bool(atom.symbol.file.path)
    return type(atom) is External and bool(atom.module)


def _below(prefix: str) -> str:
    """A regular expression for the patterns that `use(prefix)` surely covers."""
    escaped = re.escape(prefix.removesuffix("*"))
    return escaped if prefix.endswith("*") or not prefix else f"{escaped}(?:/|$)"


def _in_sequence(arguments: list[Code]) -> list[Code]:
    """The handlers that a request passes when nothing fails."""
    return [each for each in spread(arguments) if not _handles_errors(each)]


def _handles_errors(handler: Code) -> bool:
    function = handler.followed().symbol()
    signatures = function.definition.signatures if function else ()
    return any(len(each.parameters) == _ERROR_HANDLER_PARAMETERS for each in signatures)
