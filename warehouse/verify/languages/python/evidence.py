"""Hints of the types of parameters, fields and globals, from how both versions use them.

A wrong hint is harmless to a proof, since each guess is printed as an assumption.
"""

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterable

from warehouse.verify.languages.python.scopes import (
    Def,
    Module,
    defaults_of,
    dotted,
    parameters_of,
)

Place = Hashable

_ANNOTATIONS = {
    "int": {"int"},
    "float": {"only float", "float"},
    "bool": {"bool"},
    "str": {"str"},
    "None": {"none"},
    **{name: {"list"} for name in ("list", "List")},
    **{name: {"sized"} for name in ("Sequence", "Iterable", "Collection", "MutableSequence")},
    **{name: {"any", "other"} for name in ("Any", "object")},
}
_LITERALS = {bool: "bool", int: "number", float: "float", str: "str", type(None): "none"}
_SHARED_METHODS = {"pop", "index", "count", "copy", "remove", "clear"}
_ON_WHOLE_NUMBERS = ast.FloorDiv | ast.Mod | ast.LShift | ast.RShift | ast.BitXor
_FOLDS = ("sum", "min", "max", "any", "all")
_REORDERINGS = ("list", "sorted", "reversed", "tuple")


def hints_in(annotation: ast.expr) -> set[str]:
    hints = set()
    for each in _alternatives(annotation):
        name = ast.unparse(each.value if isinstance(each, ast.Subscript) else each)
        hints |= _ANNOTATIONS.get(name.rpartition(".")[2], {"other"})
    return hints | {"other"} if len(hints - {"none", "only float"}) > 1 else hints


def element_annotation(annotation: ast.expr) -> ast.expr | None:
    inner = [each.slice for each in _alternatives(annotation) if isinstance(each, ast.Subscript)]
    return inner[0] if len(inner) == 1 else None


def _alternatives(annotation: ast.expr) -> list[ast.expr]:
    match annotation:
        case ast.Constant(value=str(quoted)):
            try:
                return _alternatives(ast.parse(quoted, mode="eval").body)
            except (SyntaxError, ValueError):
                return [annotation]
        case ast.BinOp(op=ast.BitOr()):
            return _alternatives(annotation.left) + _alternatives(annotation.right)
        case ast.Subscript(value=head, slice=inner):
            name = (dotted(head) or [""])[-1]
            if name == "Optional":
                return [*_alternatives(inner), ast.Constant(None)]
            if name == "Union" and isinstance(inner, ast.Tuple):
                return [each for part in inner.elts for each in _alternatives(part)]
    return [annotation]


class Evidence:
    """Places that values flow between, or that are compared, share their hints."""

    def __init__(self) -> None:
        self.annotations: dict[str, list[ast.expr]] = defaultdict(list)
        self._leaders: dict[Place, Place] = {}
        self._hints: dict[Place, set[str]] = defaultdict(set)
        self._elements: dict[Place, Place] = {}
        self._optional: set[Place] = set()  # It does not spread, unlike the other hints.

    def gather(self, module: Module, function: Def, owner: ast.ClassDef | None) -> None:
        seen = {function}
        _Gatherer(self, module, "", seen).function(function)
        for each in owner.body if owner else ():
            if isinstance(each, Def) and each.name == "__init__" and each not in seen:
                _Gatherer(self, module, each.name, seen).function(each)
            elif isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name):
                self.declare(("field", each.target.id), each.annotation)

    def hints(self, place: Place) -> set[str]:
        return self._hints[self._leader(place)] - {"none"} | (
            {"none"} if place in self._optional else set()
        )

    def note(self, place: Place, *hints: str) -> Place:
        self._hints[self._leader(place)].update(hints)
        if "none" in hints:
            self._optional.add(place)
        return place

    def declare(self, place: Place, annotation: ast.expr) -> None:
        hints = hints_in(annotation)
        self.note(place, *hints)
        if hints & {"list", "sized"} and (inner := element_annotation(annotation)):
            self.declare(self.element(place), inner)

    def element(self, place: Place) -> Place:
        return self._elements.setdefault(self._leader(place), object())

    def flow(self, target: Place, source: Place) -> None:
        if source in self._optional:
            self._optional.add(target)
        self.link(target, source)

    def link(self, first: Place, *others: Place) -> Place:
        for other in others:
            kept, gone = self._leader(first), self._leader(other)
            if kept != gone:
                self._leaders[gone] = kept
                self._hints[kept] |= self._hints.pop(gone, set())
                if gone in self._elements:
                    element = self._elements.pop(gone)
                    self.link(self._elements.setdefault(kept, element), element)
        return first

    def _leader(self, place: Place) -> Place:
        while place in self._leaders:
            place = self._leaders[place]
        return place


class _Gatherer:
    def __init__(self, evidence: Evidence, module: Module, scope: str, seen: set[Def]) -> None:
        self._e, self._module, self._scope, self._seen = evidence, module, scope, seen

    def function(self, function: Def) -> None:
        for each in parameters_of(function):
            if each.annotation:
                self._e.declare(self._named(each.arg), each.annotation)
        for name, default in defaults_of(function).items():
            self._e.flow(self._named(name), self._visit(default))
        self._visit_all(function.body)

    def _named(self, name: str) -> Place:
        return ("global", name) if name in self._module.variables else ("local", self._scope, name)

    def _visit_all(self, nodes: Iterable[ast.AST]) -> list[Place]:
        return [self._visit(each) for each in nodes]

    def _visit(self, node: ast.AST) -> Place:  # noqa: C901  One case for each kind of node.
        e, visit = self._e, self._visit
        match node:
            case ast.Name():
                given = getattr(self._module.definition(node.id), "value", None)
                return visit(given) if isinstance(given, ast.Constant) else self._named(node.id)
            case ast.Constant():
                return e.note(object(), _LITERALS.get(type(node.value), "other"))
            case ast.Attribute():
                e.note(visit(node.value), "object")
                return ("field", node.attr)
            case ast.BinOp():
                return self._binary(node.op, visit(node.left), visit(node.right))
            case ast.AugAssign():
                return self._binary(node.op, visit(node.target), visit(node.value))
            case ast.UnaryOp():
                is_test = isinstance(node.op, ast.Not)
                operand = e.note(visit(node.operand), "operand" if is_test else "number")
                return object() if is_test else operand
            case ast.Compare():
                places = self._visit_all([node.left, *node.comparators])
                for operator, left, right in zip(node.ops, places, places[1:], strict=False):
                    self._compare(operator, left, right)
            case ast.BoolOp():
                first, *_ = [e.note(each, "operand") for each in self._visit_all(node.values)]
                return first
            case ast.Subscript():
                return self._subscript(node)
            case ast.Call():
                return self._call(node)
            case ast.Assign(targets=[ast.Tuple() as target], value=ast.Tuple() as given):
                for pair in zip(target.elts, given.elts, strict=False):
                    e.flow(*self._visit_all(pair))
            case ast.Assign(targets=[target, *_]) | ast.NamedExpr(target=target):
                e.flow(place := visit(target), visit(node.value))
                return place
            case ast.AnnAssign():
                e.declare(visit(node.target), node.annotation)
                e.flow(visit(node.target), visit(node.value) if node.value else object())
            case ast.For() | ast.comprehension():
                self._iterate(node.target, node.iter)
                self._visit_all(node.body + node.orelse if isinstance(node, ast.For) else ())
                for each in node.ifs if isinstance(node, ast.comprehension) else ():
                    e.note(visit(each), "operand")
            case ast.List() | ast.Tuple() | ast.Set():
                made = e.note(object(), "list" if isinstance(node, ast.List) else "other")
                items = self._visit_all(node.elts)
                is_uniform = all(isinstance(each, ast.Constant) for each in node.elts)
                e.link(e.element(made), *(items if is_uniform else ()))
                return made
            case ast.ListComp() | ast.GeneratorExp():
                self._visit_all(node.generators)
                e.link(e.element(made := e.note(object(), "list")), visit(node.elt))
                return made
            case ast.Dict() | ast.JoinedStr():
                self._visit_all(ast.iter_child_nodes(node))
                return e.note(object(), "other" if isinstance(node, ast.Dict) else "str")
            case ast.FormattedValue():
                e.note(visit(node.value), "operand")
            case ast.MatchValue() | ast.Match():
                e.link(("subject", self._scope), visit(next(ast.iter_child_nodes(node))))
                self._visit_all(node.cases if isinstance(node, ast.Match) else ())
            case _:
                places = self._visit_all(ast.iter_child_nodes(node))
                if isinstance(node, ast.If | ast.IfExp | ast.While | ast.Assert):
                    e.note(places[0], "operand")
                if isinstance(node, ast.IfExp):
                    return e.link(places[1], places[2])
        return object()

    def _binary(self, operator: ast.operator, left: Place, right: Place) -> Place:
        e = self._e
        if isinstance(operator, ast.Add):
            return e.note(e.link(left, right), "operand")
        for content, other in ((left, right), (right, left)):
            if e.hints(content) & {"str", "list"}:
                e.note(other, "int" if isinstance(operator, ast.Mult) else "operand")
                return content
        if isinstance(operator, ast.Sub):
            return e.note(e.link(left, right), "number")
        is_whole = isinstance(operator, _ON_WHOLE_NUMBERS | ast.BitAnd | ast.BitOr)
        for each in (left, right):
            e.note(each, "int" if is_whole and "float" not in e.hints(each) else "number")
        return e.note(object(), "number")

    def _compare(self, operator: ast.cmpop, left: Place, right: Place) -> None:
        e = self._e
        if isinstance(operator, ast.In | ast.NotIn):
            is_text = "str" in e.hints(right)
            e.link(e.note(left, "operand"), right if is_text else e.element(right))
            e.note(right, "sized", "searched")
        elif "none" in e.hints(right) and not e.hints(right) - {"none"}:
            e.note(left, "none")
        elif isinstance(operator, ast.Is | ast.IsNot):
            e.note(left, "other")
        else:
            e.note(e.link(left, right), "operand")

    def _subscript(self, node: ast.Subscript) -> Place:
        e = self._e
        owner = e.note(self._visit(node.value), "sized")
        if isinstance(node.slice, ast.Slice):
            for bound in self._visit_all(ast.iter_child_nodes(node.slice)):
                e.note(bound, "int")
            return owner
        index = self._visit(node.slice)
        if e.hints(index) & {"str", "other"}:
            e.note(owner, "other")
        else:
            e.note(index, "int")
            e.note(owner, "indexed", *(["list"] if isinstance(node.ctx, ast.Store) else []))
        return e.element(owner)

    def _iterate(self, target: ast.expr, iterable: ast.expr) -> None:
        match target, iterable:
            case ast.Tuple(elts=[_, item]), ast.Call(func=ast.Name("enumerate"), args=[inner, *_]):
                self._iterate(item, inner)
            case ast.Tuple(), ast.Call(func=ast.Name("zip")):
                for pair in zip(target.elts, iterable.args, strict=False):
                    self._iterate(*pair)
            case _:
                sequence = self._e.note(self._visit(iterable), "sized")
                self._e.link(self._e.element(sequence), self._visit(target))

    def _call(self, node: ast.Call) -> Place:
        e, args = self._e, self._visit_all(node.args)
        keywords = {each.arg: self._visit(each.value) for each in node.keywords}
        parts = dotted(node.func) or [""]
        if parts[0] == "math" or parts == ["abs"] or parts == ["round"]:
            return e.link(object(), *[e.note(each, "number") for each in args][:1])
        self._follow(parts, args, keywords)
        if isinstance(node.func, ast.Attribute):
            return self._method(self._visit(node.func.value), node.func.attr, args)
        e.note(self._visit(node.func), "other")
        match parts[0], args:
            case "range" | "divmod", _:
                made = object()
                e.link(e.element(made), *(e.note(each, "int") for each in args))
                return made
            case "len", [sized]:
                e.note(sized, "sized")
                return e.note(object(), "number")
            case "isinstance" | "type" | "callable" | "hasattr", [tested, *_]:
                e.note(tested, "other")  # One type would hide the branches for the others.
            case "min" | "max", [first, _, *_]:
                return e.note(e.link(first, *args), "operand")
            case name, [sequence, *_] if name in _FOLDS:
                element = e.element(e.note(sequence, "sized"))
                return e.note(element, "number" if name == "sum" else "operand")
            case name, [sequence] if name in _REORDERINGS:
                e.link(e.element(made := object()), e.element(e.note(sequence, "sized")))
                return made
            case "int" | "float" | "str" | "bool" as name, [given]:
                e.note(given, "operand")
                return e.note(object(), "number" if name in ("int", "float") else name)
        return object()

    def _method(self, owner: Place, name: str, args: list[Place]) -> Place:
        e = self._e
        if name in ("append", "extend") and args:
            e.link(
                e.element(e.note(owner, "list")),
                args[0] if name == "append" else e.element(args[0]),
            )
        elif name in _SHARED_METHODS:
            e.note(owner, "sized")
        elif hasattr(str, name):
            e.note(owner, "str")
            for each in args:
                if name == "join":
                    e.note(e.element(e.note(each, "sized")), "str")
                else:
                    e.note(each, "operand")
        else:
            e.note(owner, "list" if hasattr(list, name) else "other")
        return object()

    def _follow(self, parts: list[str], args: list[Place], named: dict[str | None, Place]) -> None:
        is_method = len(parts) == 2
        found = self._module.members.get(parts[1], [None]) if is_method else [None]
        callee = self._module.definition(parts[0]) if len(parts) == 1 else found[0]
        if not isinstance(callee, Def) or (is_method and parts[0] not in ("self", "cls")):
            return
        inner = _Gatherer(self._e, self._module, callee.name, self._seen)
        names = [each.arg for each in parameters_of(callee)]
        is_static = any(dotted(each) == ["staticmethod"] for each in callee.decorator_list)
        given = [self._named(parts[0]), *args] if is_method and not is_static else args
        for name, place in (*zip(names, given, strict=False), *named.items()):
            self._e.link(place, inner._named(name or ""))
        if callee not in self._seen:
            self._seen.add(callee)
            inner.function(callee)
