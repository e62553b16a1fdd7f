"""Flask and Quart: applications, blueprints and class-based views."""

from collections.abc import Iterator

from warehouse.graph.facts import Reference
from warehouse.graph.frameworks.code import Api, Code, guards_in
from warehouse.graph.frameworks.decorated import DecoratorRouting
from warehouse.graph.frameworks.handlers import decorators_of, unwrap, wrapper_guards
from warehouse.graph.frameworks.parts import HTTP_METHODS, VERBS, Mount, Router
from warehouse.graph.frameworks.routers import Origin, Target
from warehouse.graph.frameworks.urls import rooted

_HOOKS = {"before_request", "before_app_request"}


class Flask(DecoratorRouting):
    framework = "flask"
    api = Api("flask quart", "Flask Quart Blueprint")
    names = api.names | VERBS | _HOOKS | {"route", "add_url_rule", "register_blueprint"}

    def describe(self, origin: Origin) -> Router:
        return Router(origin.id, rooted(origin.made.text_argument(None, "url_prefix")))

    def read(self, reference: Reference, call: Code) -> None:
        if reference.name == "register_blueprint":
            self._register(reference, call)
        elif reference.name in _HOOKS and (hook := self.subject(reference, call, 0, "f")):
            routers, is_global = self.receivers(reference, call), "app" in reference.name
            self.add_middleware(reference, routers, guards_in([hook]), is_global=is_global)
        elif reference.name == "add_url_rule" or reference.kind == "decorator":
            self._route(reference, call)

    def _register(self, reference: Reference, call: Code) -> None:
        blueprint = call.argument(0, "blueprint")
        children = self.routers(blueprint, reference.owner) if blueprint else []
        if not children:
            return
        prefix = rooted(call.text_argument(None, "url_prefix"))
        replaces = call.argument(None, "url_prefix") is not None
        place, in_branch = self.scan.place(reference), self.scan.is_conditional(reference)
        self.scan.parts += (
            Mount(parent, place, child.id, prefix, (), replaces, is_conditional=in_branch)
            for parent in self.parents(reference, call)
            for child in children
        )

    def _route(self, reference: Reference, call: Code) -> None:
        view = self.subject(reference, call, 2, "view_func")
        for router in self.receivers(reference, call) if view else ():
            assert view
            pattern = rooted(call.text_argument(0, "rule"))
            for method, target in self._targets(reference, call, view):
                self.add_endpoint(reference, router, method, pattern, target)

    def _targets(
        self, reference: Reference, call: Code, view: Code
    ) -> Iterator[tuple[str, Target]]:
        inner, wrappers = unwrap(view, lambda code: code.method == "as_view")
        if (made := inner.followed()).method != "as_view":
            target = self.target(reference, call, view)
            yield from ((method, target) for method in self.methods(reference, call))
            return
        view_class = made.receiver
        # Each of a class's `decorators` wraps those before it.
        listed = view_class.member("decorators")
        wrappers += reversed(listed.items()) if listed.symbol() else []
        for method, handler in _class_handlers(view_class, call.argument(None, "methods")):
            guards = wrapper_guards(wrappers + decorators_of(handler, handler.symbol()))
            yield method, Target(handler.named(), guards)


def _class_handlers(view_class: Code, listed: Code | None) -> list[tuple[str, Code]]:
    allowed = [text.upper() for text in (listed or view_class.member("methods")).texts()]
    handlers = ((method, view_class.member(method.lower())) for method in allowed or HTTP_METHODS)
    if defined := [(method, handler) for method, handler in handlers if handler.symbol()]:
        return defined
    dispatch = view_class.member("dispatch_request")
    return [
        (method, dispatch if dispatch.symbol() else view_class) for method in allowed or ["GET"]
    ]
