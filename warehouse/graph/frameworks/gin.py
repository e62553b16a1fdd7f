"""gin: engines, groups and `Use`."""

from collections import Counter

from warehouse.graph.facts import Reference
from warehouse.graph.frameworks.code import Api, Code, guards_in, spread
from warehouse.graph.frameworks.handlers import unwrap, wrapper_guards
from warehouse.graph.frameworks.net_http import is_handler, method_names, served_by
from warehouse.graph.frameworks.parts import ANY_METHOD, HTTP_METHODS, Mount
from warehouse.graph.frameworks.routers import Routing, Target, unnamed
from warehouse.graph.frameworks.scan import Scan
from warehouse.graph.frameworks.urls import UNKNOWN_PART, rooted

_ROUTES = frozenset({*HTTP_METHODS, "Any", "Handle", "Match"})


class Gin(Routing):
    framework = "gin"
    api = Api("github.com/gin-gonic/gin", "New Default Engine RouterGroup IRouter IRoutes Group")
    fluent = _ROUTES | {"Use"}
    names = fluent | {"New", "Default", "Group"}
    is_ordered = True

    def __init__(self, scan: Scan) -> None:
        super().__init__(scan)
        self._groups: Counter[tuple[str, Code]] = Counter()

    def is_router(self, made: Code) -> bool:
        if made.method == "Group":  # Groups nest deeper than the linker follows outside calls.
            return bool(self.routers(made.receiver, ""))
        return super().is_router(made)

    def makes(self, call: Code) -> bool:
        return (call.method == "Group" and self.is_router(call)) or super().makes(call)

    def read(self, reference: Reference, call: Code) -> None:
        routers = self.routers(call.receiver, reference.owner) if call.method else []
        if not routers:
            return
        if reference.name == "Use":
            self.add_middleware(reference, routers, guards_in(spread(call.arguments)))
        elif reference.name == "Group":
            child, place = self._group_id(reference, call), self.scan.place(reference)
            prefix, guards = rooted(call.text_argument(0)), guards_in(spread(call.arguments[1:]))
            self.scan.parts += (Mount(each.id, place, child, prefix, guards) for each in routers)
        elif reference.name in _ROUTES:
            for method, pattern, target in self._routes(reference, call):
                for router in routers:
                    self.add_endpoint(reference, router, method, pattern, target)

    def _routes(self, reference: Reference, call: Code) -> list[tuple[str, str, Target]]:
        arguments = call.arguments
        methods = [ANY_METHOD if reference.name == "Any" else reference.name]
        if reference.name in ("Handle", "Match") and arguments:
            methods = method_names(arguments.pop(0))
        if len(chain := spread(arguments[1:])) == 0:
            return []
        handler, wrappers = unwrap(chain[-1], is_handler)
        guards = guards_in(chain[:-1]) + wrapper_guards(wrappers)
        target = Target(served_by(handler, reference.owner), guards)
        pattern = arguments[0].text()
        return [(x, rooted(UNKNOWN_PART if pattern is None else pattern), target) for x in methods]

    def _group_id(self, reference: Reference, call: Code) -> str:
        """Groups that are written alike are told apart by the order of their variables."""
        file, owner = self.scan.file, reference.owner
        bindings = file.facts.bindings.items()
        holders = [k for k, x in bindings if k.rpartition(":")[0] == owner and x == call.expr]
        if (variable := self.scan.definition(owner)) and variable.value == call.expr:
            holders.append(owner)
        earlier = self._groups[owner, call]
        self._groups[owner, call] += 1
        return f"{file.path}#{holders[earlier] if earlier < len(holders) else unnamed(owner, call)}"
