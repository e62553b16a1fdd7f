"""FastAPI: routers, middleware, and dependencies wherever they are declared."""

from warehouse.graph import expressions as e
from warehouse.graph.facts import CLASS_KINDS, FUNCTION_KINDS, Reference
from warehouse.graph.frameworks.code import Api, Code, guards_in, id_of
from warehouse.graph.frameworks.decorated import DecoratorRouting
from warehouse.graph.frameworks.parts import VERBS, Guards, Mount, Named, Needs, Router
from warehouse.graph.frameworks.routers import Origin, Target
from warehouse.graph.linking.project import Symbol

_DEPENDS = Api("fastapi", "Depends Security")
_ROUTES = VERBS | {"api_route", "add_api_route"}
_MOUNTS = {"include_router", "mount"}
_MIDDLEWARE = {"middleware", "add_middleware"}


class FastApi(DecoratorRouting):
    framework = "fastapi"
    api = Api("fastapi", "FastAPI APIRouter")
    names = api.names | _DEPENDS.names | _ROUTES | _MOUNTS | _MIDDLEWARE

    def describe(self, origin: Origin) -> Router:
        stack = [each.argument(0) for each in origin.made.list_argument(None, "middleware")]
        guards = guards_in([each for each in stack if each]) + self._listed(origin.made)
        return Router(origin.id, origin.made.text_argument(None, "prefix"), guards)

    def read(self, reference: Reference, call: Code) -> None:
        if reference.name in _DEPENDS.names:
            self._depends(reference, call)
        elif reference.name in _MOUNTS:
            self._mount(reference, call)
        elif reference.name in _MIDDLEWARE:
            if added := self.subject(reference, call, 0, "middleware_class"):
                self.add_middleware(reference, self.receivers(reference, call), guards_in([added]))
        elif reference.name == "add_api_route" or reference.kind == "decorator":
            self._route(reference, call)

    def _route(self, reference: Reference, call: Code) -> None:
        routers = self.receivers(reference, call)
        if not routers or not (endpoint := self.subject(reference, call, 1, "endpoint")):
            return
        handler, wrappers = self.target(reference, call, endpoint)
        target = Target(handler, self._listed(call) + wrappers)
        self._add_implied_needs(endpoint)
        pattern = call.text_argument(0, "path")
        for router in routers:
            for method in self.methods(reference, call):
                self.add_endpoint(reference, router, method, pattern, target)

    def _mount(self, reference: Reference, call: Code) -> None:
        is_application = reference.name == "mount"
        child = call.argument(1, "app") if is_application else call.argument(0, "router")
        children = self.routers(child, reference.owner) if child else []
        if not children:
            return
        prefix = call.text_argument(0 if is_application else None, "path", "prefix")
        place, guards = self.scan.place(reference), self._listed(call)
        self.scan.parts += (
            Mount(parent, place, each.id, prefix, guards, is_application=is_application)
            for parent in self.parents(reference, call)
            for each in children
        )

    def _listed(self, call: Code) -> Guards:
        listed = (each.followed() for each in call.list_argument(None, "dependencies"))
        given = (each.argument(0, "dependency") for each in listed if each.callee.is_a(_DEPENDS))
        return tuple(self._dependency(each) for each in given if each)

    def _depends(self, reference: Reference, call: Code) -> None:
        """A parameter's default or annotation, or a part of an `Annotated` alias."""
        owner = self.scan.file.symbol(reference.owner)
        if not owner or not call.callee.is_a(_DEPENDS):
            return
        definition = owner.definition
        # A decorator's dependencies belong to its one route, and not to the function.
        is_parameter = definition.kind in FUNCTION_KINDS and reference.line >= definition.line
        is_alias = type(definition.value) is e.TypeOf
        if (is_parameter or is_alias) and (given := call.argument(0, "dependency")):
            self.scan.parts.append(Needs(id_of(owner), (self._dependency(given),)))

    def _dependency(self, code: Code) -> Named:
        self._add_implied_needs(code)
        return code.named()

    def _add_implied_needs(self, code: Code) -> None:
        """Those that come without a `Depends` in the function: by an alias, or a class's method."""
        symbol = (code.callee if type(code.expr) is e.Call else code).symbol()
        if not symbol:
            return
        functions, implied = [symbol], []
        if symbol.definition.kind not in FUNCTION_KINDS:
            is_class = symbol.definition.kind in CLASS_KINDS and type(code.expr) is not e.Call
            method = code.member("__init__" if is_class else "__call__").symbol()
            functions = implied = [method] if method else []
        implied = implied + [alias for each in functions for alias in _aliases(code, each)]
        if implied:
            self.scan.parts.append(
                Needs(id_of(symbol), tuple(Named("", id_of(x)) for x in implied))
            )


def _aliases(code: Code, function: Symbol) -> list[Symbol]:
    parameters = (x for each in function.definition.signatures for x in each.parameters)
    types = (each.type.type for each in parameters if type(each.type) is e.Instance)
    symbols = filter(None, (code.inside(function, each).symbol() for each in types))
    return [each for each in symbols if type(each.definition.value) is e.TypeOf]
