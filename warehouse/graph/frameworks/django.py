"""Django's URL configuration. Every list of patterns is a router."""

from collections.abc import Iterator

from warehouse.graph import expressions as e
from warehouse.graph.facts import FUNCTION_KINDS, Reference
from warehouse.graph.frameworks.code import Api, Code, classes_in, id_of, member_names
from warehouse.graph.frameworks.django_views import ClassView, allowed_methods, targets_of
from warehouse.graph.frameworks.handlers import decorators_of
from warehouse.graph.frameworks.parts import Endpoint, Entry, Mount, Named, Place
from warehouse.graph.frameworks.routers import Target
from warehouse.graph.frameworks.scan import Scan
from warehouse.graph.linking.values import Module

_PATH = Api("django", "path re_path url")
_INCLUDE = Api("django", "include")
_REST_ROUTER = Api("rest_framework", "DefaultRouter SimpleRouter")
NAMES = _PATH.names | {"register"}
_PATTERNS = "urlpatterns"
# Each action's method, whether it is about one object, and the outside classes that have it.
_ACTIONS = {
    "list": ("GET", False, {"ListModelMixin", "ReadOnlyModelViewSet"}),
    "create": ("POST", False, {"CreateModelMixin"}),
    "retrieve": ("GET", True, {"RetrieveModelMixin", "ReadOnlyModelViewSet"}),
    "update": ("PUT", True, {"UpdateModelMixin"}),
    "partial_update": ("PATCH", True, {"UpdateModelMixin"}),
    "destroy": ("DELETE", True, {"DestroyModelMixin"}),
}


def find_routes(scan: Scan) -> None:
    if "ROOT_URLCONF" in scan.file.facts.bindings:
        _read_settings(scan)
    if _PATTERNS in scan.file.facts.bindings:
        _join_lists(scan)
    patterns = [
        (reference, call)
        for reference, call in scan.calls(_PATH.names)
        if call.argument(1, "view") and call.callee.is_a(_PATH)
    ]
    # A call is recorded after its arguments, so going backwards meets an include before its list.
    enclosing: list[tuple[Reference, list[e.Expr], str]] = []
    for reference, call in reversed(patterns):
        while enclosing and not _is_within(reference, *enclosing[-1][:2]):
            enclosing.pop()
        router = enclosing[-1][2] if enclosing else _list_of(scan, reference)
        if inline := _read_pattern(scan, router, reference, call):
            enclosing.append((reference, *inline))
    for reference, call in scan.calls({"register"}):
        if (viewset := call.argument(1, "viewset")) and call.receiver.is_a(_REST_ROUTER):
            _register_viewset(scan, reference, call, viewset)


def _read_pattern(
    scan: Scan, router: str, reference: Reference, call: Code
) -> tuple[list[e.Expr], str] | None:
    """Returns the items and id of a list that is included on the spot."""
    place, view = scan.place(reference), call.argument(1, "view")
    assert view
    pattern = _pattern_of(call, is_regex=reference.name != "path")
    included = view.argument(0, "arg") if view.callee.is_a(_INCLUDE) else None
    if not included and not _is_urls(view):
        _add_endpoints(scan, router, place, pattern, targets_of(view))
        return None
    included = _without_namespace(included or view)
    child = f"{scan.file.path}#:{place.order}"
    scan.parts.append(Mount(router, place, child, pattern))
    scan.parts += (Mount(child, place, each) for each in _lists_in(included))
    return list(included.expr.items) if type(included.expr) is e.Items else [], child


def _is_within(reference: Reference, include: Reference, items: list[e.Expr]) -> bool:
    if reference.line == include.line:
        return reference.expr in items
    return reference.line > include.line and reference.owner == include.owner


def _pattern_of(call: Code, *, is_regex: bool) -> str:
    route = call.argument(0, "route")
    if route and route.arguments and route.text() is None:  # Marked for translation.
        call = route
    text = call.text_argument(0, "route")
    return text.removeprefix("^").removesuffix("$") if is_regex else text


def _is_urls(view: Code) -> bool:
    """Such as `admin.site.urls`, which needs no `include`."""
    return type(view.expr) is e.Tuple or (type(view.expr) is e.Member and view.expr.name == "urls")


def _without_namespace(included: Code) -> Code:
    held = included.followed()
    if type(held.expr) is e.Tuple and len(held.expr.items) > 1:
        is_namespaced = held.at(held.expr.items[1]).text() is not None
        return held.at(held.expr.items[0]) if is_namespaced else included
    return included


def _lists_in(code: Code) -> Iterator[str]:
    """The ids of the named lists of patterns that `code` is made of."""
    match code.expr:
        case e.Items(_, parts) | e.Either(parts):
            yield from (x for part in parts for x in _lists_in(code.at(part)))
        case e.Spread(of):
            yield from _lists_in(code.at(of))
        case e.Call(e.Member(left, "__add__"), (right,)):
            yield from (*_lists_in(code.at(left)), *_lists_in(code.at(right)))
        case e.Call():
            function = code.callee.symbol()
            if function and function.definition.kind in FUNCTION_KINDS:
                yield id_of(function)
        case e.Member(of, "urls") if code.at(of).is_a(_REST_ROUTER):
            yield _rest_router_id(code.at(of))
        case e.Member(of, "urls") if builder := code.at(of).member("get_urls").symbol():
            yield id_of(builder)
        case _ if found := _named_list(code):
            yield found


def _named_list(code: Code) -> str | None:
    if dotted := code.text():
        code = code.at(e.Import(dotted))
    if any(type(atom) is Module for atom in code.value()):
        code = code.member(_PATTERNS)
    symbol = code.symbol()
    return id_of(symbol) if symbol else None


def _list_of(scan: Scan, reference: Reference) -> str:
    """The variable that a pattern is put in, or else the function that makes it."""
    return f"{scan.file.path}#{reference.owner or _extended_list(scan, reference) or _PATTERNS}"


def _extended_list(scan: Scan, reference: Reference) -> str | None:
    """`patterns += [...]` reads its variable last, but on its first line."""
    for later in scan.references[scan.place(reference).order + 1 :]:
        if later.owner:
            break
        if later.kind == "read" and later.line <= reference.line and type(later.expr) is e.Defined:
            variable = scan.definition(later.expr.key)
            if variable and type(variable.value) is e.Items:
                return variable.key
    return None


def _join_lists(scan: Scan) -> None:
    """`urlpatterns = api + [...]`, `urlpatterns += router.urls` and the like."""
    own, place = f"{scan.file.path}#{_PATTERNS}", Place(scan.file.path, "", 1, 0)
    variable = scan.definition(_PATTERNS)
    sources = [variable.value] if variable else []
    for before, reference in zip(scan.references, scan.references[1:], strict=False):
        is_extended = reference.expr == e.Defined(_PATTERNS) and reference.kind == "read"
        if is_extended and before.line == reference.line and before.kind == "read":
            sources.append(before.expr)
    lists = (each for source in sources for each in _lists_in(scan.code(source)))
    scan.parts += (Mount(own, place, each) for each in dict.fromkeys(lists))


def _read_settings(scan: Scan) -> None:
    if root := _named_list(scan.code(e.Name("ROOT_URLCONF"))):
        listed = scan.code(e.Name("MIDDLEWARE")).texts()
        scan.parts.append(Entry(root, tuple(_middleware(scan, each) for each in listed)))


def _middleware(scan: Scan, dotted: str) -> Named:
    module, _, name = dotted.rpartition(".")
    return scan.code(e.Member(e.Import(module), name)).named()


def _register_viewset(scan: Scan, reference: Reference, call: Code, viewset: Code) -> None:
    view, router = ClassView(viewset), _rest_router_id(call.receiver)
    prefix = call.text_argument(0, "prefix")
    many = f"{prefix}/" if prefix else ""
    one = f"{many}<{viewset.member('lookup_field').text() or 'pk'}>/"
    place, outside = scan.place(reference), set(view.outside)
    for name, (method, is_detail, bases) in _ACTIONS.items():
        if viewset.member(name).symbol() or outside & {*bases, "ModelViewSet"}:
            targets = [(method, view.target(name))]
            _add_endpoints(scan, router, place, one if is_detail else many, targets)
    for name, action in _extra_actions(view):
        # The decorator's `detail=True` is not kept, but only such an action takes the key.
        handler = viewset.member(name).symbol()
        is_detail = bool(handler and len(handler.definition.signatures[0].parameters) > 1)
        pattern = f"{one if is_detail else many}{action.text_argument(2, 'url_path') or name}/"
        target = view.target(name, action.argument(None, "permission_classes"))
        targets = [(method, target) for method in allowed_methods([action])]
        _add_endpoints(scan, router, place, pattern, targets)


def _extra_actions(view: ClassView) -> Iterator[tuple[str, Code]]:
    classes = classes_in(view.lineage)
    for name in dict.fromkeys(name for each in classes for name in member_names(each)):
        for decorator in decorators_of(view.view, view.view.member(name).symbol()):
            if decorator.argument(None, "detail") and allowed_methods([decorator]):
                yield name, decorator


def _rest_router_id(router: Code) -> str:
    symbol = router.symbol()
    return id_of(symbol) if symbol else f"{router.file.path}#{router.expr}"


def _add_endpoints(
    scan: Scan, router: str, place: Place, pattern: str, targets: list[tuple[str, Target]]
) -> None:
    scan.parts += (Endpoint(router, place, "django", x, pattern, *target) for x, target in targets)
