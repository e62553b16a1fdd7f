"""The methods, handlers and guards of a Django or Django REST framework view."""

import re
from collections.abc import Iterator, Sequence

from warehouse.graph import expressions as e
from warehouse.graph.frameworks.code import (
    Api,
    Code,
    classes_in,
    guards_in,
    named,
    outside_name,
    symbol_of,
)
from warehouse.graph.frameworks.handlers import decorators_of, unwrap, wrapper_guards
from warehouse.graph.frameworks.parts import ANY_METHOD, HTTP_METHODS, Guards, Named
from warehouse.graph.frameworks.routers import Target
from warehouse.graph.linking.project import Symbol
from warehouse.graph.linking.values import Atom, External, Object

_DJANGO = "django rest_framework"
_METHOD_DECORATOR = Api(_DJANGO, "method_decorator")
_PERMISSIONS = Api(_DJANGO, "permission_classes")
_BASE_VIEWS = Api(_DJANGO, "View APIView")
_FIXED_METHODS = {"require_GET": ["GET"], "require_POST": ["POST"], "require_safe": ["GET", "HEAD"]}
_RESTRICTIONS = Api(_DJANGO, f"require_http_methods api_view action {' '.join(_FIXED_METHODS)}")
# Outside classes are known only by name. Each method is served by the views that match.
_GENERIC_VIEWS = {
    "GET": r"(?:List|Retrieve)\w*APIView|(?!.*API)\w+View",
    "POST": r"\w*Create(?:API)?View|(?:Form|Update|Delete|Log(?:in|out)|Password(?!.*Done)\w+)View",
    "PUT": r"\w*Update\w*APIView",
    "PATCH": r"\w*Update\w*APIView",
    "DELETE": r"\w*DestroyAPIView|DeleteView",
}
_GUARDING_MIXIN = re.compile(r"\w*(?:Required|PassesTest)Mixin")


def targets_of(view: Code) -> list[tuple[str, Target]]:
    """By HTTP method."""
    inner, wrappers = unwrap(view, lambda code: code.method == "as_view")
    made = inner.followed()
    if made.method == "as_view":
        outer = _guards(wrappers)
        targets = ClassView(made.receiver, made).targets()
        return [(method, Target(handler, outer + guards)) for method, (handler, guards) in targets]
    wrappers += decorators_of(inner, inner.symbol())
    target = Target(inner.named(), _guards(wrappers))
    return [(method, target) for method in allowed_methods(wrappers) or [ANY_METHOD]]


def allowed_methods(wrappers: list[Code]) -> list[str]:
    for wrapper in wrappers:
        while type(wrapper.callee.expr) is e.Call:
            wrapper = wrapper.callee
        name = (wrapper.callee if type(wrapper.expr) is e.Call else wrapper).is_a(_RESTRICTIONS)
        if name in _FIXED_METHODS:
            return _FIXED_METHODS[name]
        if name:
            listed = wrapper.argument(0, "request_method_list", "http_method_names", "methods")
            return [text.upper() for text in listed.texts()] if listed else ["GET"]
    return []


class ClassView:
    def __init__(self, view: Code, options: Code | None = None) -> None:
        self.view = view
        self.options = options  # The call of `as_view`, whose keywords replace attributes.
        self.lineage = view.lineage()
        self.outside = [outside_name(each) for each in self.lineage if type(each) is External]

    def targets(self) -> list[tuple[str, Target]]:
        allowed = [text.upper() for text in self.view.member("http_method_names").texts()]
        found = [
            (method, self.target(method.lower()))
            for method in HTTP_METHODS
            if (not allowed or method in allowed) and self._serves(method)
        ]
        return found or [(ANY_METHOD, self.target("dispatch"))]

    def target(self, name: str, permissions: Code | None = None) -> Target:
        """The class stands for a handler that it inherits from outside the repository."""
        method = self.view.member(name).symbol()
        guards = (
            *self._dispatch_guards(),
            *self._permissions(permissions),
            *self._method_guards(name),
        )
        return Target(named(method) if method else self.view.named(), guards)

    def _serves(self, method: str) -> bool:
        if handler := self.view.member(method.lower()).symbol():
            owner = handler.file.symbol(handler.definition.parent)
            return not (owner and _BASE_VIEWS.name_of(self.view.linker, Object(owner)))
        pattern = _GENERIC_VIEWS.get(method)
        return bool(pattern and any(re.fullmatch(pattern, name) for name in self.outside))

    def _dispatch_guards(self) -> Iterator[Named]:
        """A mixin that comes after the view among the bases is never reached."""
        for ancestor in self._before_base_view():
            if type(ancestor) is Object:
                yield from self._class_decorators(ancestor.symbol, "dispatch")
                if dispatch := self._own(ancestor.symbol, "dispatch"):
                    yield from _guards(decorators_of(self.view, dispatch))
                    yield Named(ancestor.symbol.definition.name, named(dispatch).symbol)
            elif type(ancestor) is External and _GUARDING_MIXIN.fullmatch(outside_name(ancestor)):
                yield Named(outside_name(ancestor))

    def _before_base_view(self) -> Sequence[Atom]:
        """An outside class hides its own ancestors, so any but a mixin may be the view."""
        for position, ancestor in enumerate(self.lineage):
            if type(ancestor) is External and not outside_name(ancestor).endswith("Mixin"):
                return self.lineage[:position]
            if _BASE_VIEWS.name_of(self.view.linker, ancestor):
                return self.lineage[:position]
        return self.lineage

    def _method_guards(self, name: str) -> Iterator[Named]:
        for ancestor in classes_in(self.lineage) if name != "dispatch" else ():
            yield from self._class_decorators(ancestor, name)
            if method := self._own(ancestor, name):
                yield from _guards(decorators_of(self.view, method))
                return

    def _class_decorators(self, owner: Symbol, name: str) -> Guards:
        decorators = decorators_of(self.view, owner)
        return _guards([each for each in decorators if each.text_argument(1, "name") == name])

    def _permissions(self, listed: Code | None) -> Guards:
        if chooser := self.view.member("get_permissions").symbol():
            owner = chooser.file.symbol(chooser.definition.parent)
            if not (owner and _BASE_VIEWS.name_of(self.view.linker, Object(owner))):
                return (named(chooser),)  # Which classes apply is decided as it runs.
        listed = listed or (self.options and self.options.argument(None, "permission_classes"))
        declared = self.view.member("permission_classes")
        return _permission_guards(listed or (declared if declared.symbol() else None))

    def _own(self, owner: Symbol, name: str) -> Symbol | None:
        found = owner.file.rules.own_member(self.view.linker, owner, name)
        return symbol_of(found[0]) if len(found) == 1 else None


def _guards(wrappers: list[Code]) -> Guards:
    guards: Guards = ()
    for wrapper in wrappers:
        if wrapper.callee.is_a(_METHOD_DECORATOR):
            guards += guards_in(wrapper.list_argument(0, "decorator"))
        elif wrapper.callee.is_a(_PERMISSIONS):
            guards += _permission_guards(wrapper.argument(0))
        elif wrapper.callee.is_a(_RESTRICTIONS) != "action":
            guards += wrapper_guards([wrapper])
    return guards


def _permission_guards(listed: Code | None) -> Guards:
    """Neither side of `A | B` is sure to be checked."""
    classes = listed.items() if listed else []
    return guards_in([each for each in classes if each is not listed and not each.method])
