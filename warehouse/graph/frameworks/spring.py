"""Spring's controllers, and the annotations that secure their methods."""

from collections import defaultdict
from collections.abc import Iterator

from warehouse.graph.expressions import Defined
from warehouse.graph.frameworks.code import Api, Code, classes_in, member_names, named
from warehouse.graph.frameworks.handlers import decorators_of
from warehouse.graph.frameworks.parts import ANY_METHOD, Endpoint, Guards, Named, Place
from warehouse.graph.frameworks.scan import Scan
from warehouse.graph.frameworks.urls import UNKNOWN_PART, rooted
from warehouse.graph.linking.project import Symbol
from warehouse.graph.linking.values import Function, Overloaded

_CONTROLLER = Api("org.springframework", "Controller RestController")
_MAPPING = Api(
    "org.springframework",
    "RequestMapping GetMapping PostMapping PutMapping PatchMapping DeleteMapping",
)
_SECURITY = Api("org.springframework javax jakarta", "PreAuthorize Secured RolesAllowed PermitAll")
_OPEN = {"permitAll", "permitAll()", "true"}
NAMES = _CONTROLLER.names


def find_routes(scan: Scan) -> None:
    for reference, annotation in scan.calls(NAMES):
        if annotation.callee.is_a(_CONTROLLER):
            _read_controller(scan, scan.code(Defined(reference.owner)), reference.line)


def _read_controller(scan: Scan, controller: Code, line: int) -> None:
    classes = list(classes_in(controller.lineage()))
    shared = _mapping_of(controller, classes)
    for declarations in _methods_of(controller, classes):
        if not (mapping := _mapping_of(controller, declarations)):
            continue
        handler = declarations[0]
        at = handler.definition.line if handler.file is scan.file else line
        place = Place(scan.file.path, "", at, 0)
        # A class's annotation does not reach the methods that it merely inherits.
        owner = classes.index(handler.file.symbol(handler.definition.parent) or classes[0])
        guards = _guards(controller, declarations + classes[owner:])
        scan.parts += (
            Endpoint("spring", place, "spring", method, pattern, named(handler), guards)
            for method in _http_methods(mapping) or _http_methods(shared) or [ANY_METHOD]
            for pattern in _patterns(shared, mapping)
        )


def _methods_of(controller: Code, classes: list[Symbol]) -> Iterator[list[Symbol]]:
    """Each method, followed by those that it overrides: an interface may hold its mapping."""
    declarations: dict[tuple[str, int, int], list[Symbol]] = defaultdict(list)
    for owner in classes:
        for name in member_names(owner):
            arities: list[int] = []
            for method in _overloads(controller, owner, name):
                arity = len(method.definition.signatures[0].parameters)
                declarations[name, arity, arities.count(arity)].append(method)
                arities.append(arity)
    return iter(declarations.values())


def _overloads(controller: Code, owner: Symbol, name: str) -> Iterator[Symbol]:
    for atom in controller.linker.bound(owner.file, f"{owner.definition.key}.{name}"):
        options = atom.options if type(atom) is Overloaded else (atom,)
        yield from (each.symbol for each in options if type(each) is Function)


def _mapping_of(controller: Code, symbols: list[Symbol]) -> Code | None:
    annotations = (each for symbol in symbols for each in decorators_of(controller, symbol))
    return next((each for each in annotations if each.callee.is_a(_MAPPING)), None)


def _http_methods(mapping: Code | None) -> list[str]:
    if not mapping:
        return []
    if (name := mapping.callee.is_a(_MAPPING)) and name != "RequestMapping":
        return [name.removesuffix("Mapping").upper()]
    return [each.named().name or ANY_METHOD for each in mapping.list_argument(None, "method")]


def _patterns(shared: Code | None, own: Code) -> list[str]:
    return [
        prefix.rstrip("/") + path if path else prefix
        for prefix in _paths(shared)
        for path in _paths(own)
    ]


def _paths(mapping: Code | None) -> list[str]:
    texts = (each.text() for each in mapping.list_argument(0, "value", "path")) if mapping else ()
    return [rooted(UNKNOWN_PART if text is None else text) for text in texts] or [""]


def _guards(controller: Code, symbols: list[Symbol]) -> Guards:
    """Of each kind of annotation, only the nearest applies."""
    nearest: dict[str, Named | None] = {}
    for annotation in (each for symbol in symbols for each in decorators_of(controller, symbol)):
        # A repository's own annotation, such as @AdminOnly, may carry Spring's.
        for each in (annotation, *decorators_of(annotation, annotation.callee.symbol())):
            if kind := each.callee.is_a(_SECURITY):
                is_open = kind == "PermitAll" or each.text_argument(0, "value") in _OPEN
                kind = "RolesAllowed" if kind == "PermitAll" else kind
                nearest.setdefault(kind, None if is_open else annotation.named())
    return tuple(filter(None, nearest.values()))
