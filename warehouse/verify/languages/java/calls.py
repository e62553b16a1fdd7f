"""Java's calls and `new`: callees that we lower, the standard library, and the rest."""

from abc import abstractmethod

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Const
from warehouse.verify.languages.flattened import child, line_of, parts, refuse, spelling
from warehouse.verify.languages.java import standard
from warehouse.verify.languages.java.classes import Class, Method, modifiers_of
from warehouse.verify.languages.java.expressions import Expressions
from warehouse.verify.languages.java.places import Named
from warehouse.verify.languages.java.types import STRING, UNKNOWN, VOID, Operand, widens
from warehouse.verify.sources import Site

_OF_EVERY_OBJECT = {"equals", "wait", "hashCode", "toString", "clone", "notify", "getClass"}
_HARMLESS = {
    *("public", "protected", "private", "static", "final", "strictfp"),
    *("@ Override", "@ Deprecated"),
}
_STREAMS = ("System . out", "System . err")


class Calls(Expressions):
    @abstractmethod
    def lower_callee(self, method: Method) -> bool:
        """Whether it is, or will be, among the unit's functions."""

    def call(self, node: Node) -> Operand:
        name, target = text_of(child(node, "name")), node.child_by_field_name("object")
        if node.child_by_field_name("type_arguments") or [
            each for each in parts(node) if each.type == "super" and each != target
        ]:
            refuse(f"this call of `{name}`")
        if not target:
            return self._unqualified(node, name)
        if target.type == "super":
            return self._unseen_call(f"super.{name}", self._with_this(self._arguments(node)), node)
        if spelling(target) in _STREAMS and self.owner.file.is_standard("System"):
            return self._unseen_call(f"{text_of(target)}.{name}", self._arguments(node), node)
        base, args = self.qualifier(target), self._arguments(node)
        if isinstance(base, Named):
            return self._of_class(node, base, name, args)
        if base.type == STRING:
            self.check_not_null(base)
            known = standard.string_call(self, base.value, name, args)
            return known or self._unseen_call(f".{name}", [base, *args], node, is_real=False)
        declared = self.class_of(base.type)
        if method := declared and self._chosen(declared, declared.methods(name), args):
            return self._invoke(node, method, base, args)
        return self._unseen_call(f".{name}", [base, *args], node)

    def creation(self, node: Node) -> Operand:
        written = child(node, "type")
        if parts(node) != [written, child(node, "arguments")]:
            refuse("an anonymous or inner class")
        kind = self.owner.type(written)
        declared, args = self.class_of(kind), self._arguments(node)
        if declared and not (declared.has_superclass or declared.is_inner or _has_block(declared)):
            chosen = self._chosen(declared, declared.constructors, args)
            if chosen and self._may_lower(chosen):
                given, made = self._passed(chosen, args), self.b.let("new_record", to=kind.form)
                self.b.emit(code.Call((), chosen.key, (made, *given)))
                return Operand(kind, made)
        self.unit.relies_on.add(text_of(written))
        inner = self._with_this(args) if not declared or declared.is_inner else args
        return self.outside(f"new {kind.name}", inner, kind)

    def _arguments(self, node: Node) -> list[Operand]:
        return [self.value(each) for each in parts(child(node, "arguments"))]

    def _with_this(self, args: list[Operand]) -> list[Operand]:
        return [self.this, *args] if self.this else args

    def _unqualified(self, node: Node, name: str) -> Operand:
        args = self._arguments(node)
        home = next((each for each in self.owner.outwards() if each.methods(name)), None)
        method = home and self._chosen(home, home.methods(name), args)
        if method and (method.is_static or (home is self.owner and self.this)):
            return self._invoke(node, method, self.this, args)
        imports = [x for x in self.owner.file.imports if x.startswith("static ")]
        sources = {x.rpartition(".")[0] for x in imports if x.endswith((".*", f".{name}"))}
        is_imported = not home and not any(each.inherits for each in self.owner.outwards())
        if is_imported and sources == {"static java.lang.Math"}:
            known = standard.static_call(self, f"Math.{name}", args)
            return known or self._unseen_call(f"Math.{name}", args, node, is_real=False)
        return self._unseen_call(name, self._with_this(args), node)

    def _of_class(self, node: Node, base: Named, name: str, args: list[Operand]) -> Operand:
        declared = base.declared or self._in_another_file(node, base.name)
        method = declared and self._chosen(declared, declared.methods(name), args)
        if method and method.is_static:
            return self._invoke(node, method, None, args)
        is_standard = not declared and self.owner.file.is_standard(base.name)
        if is_standard and (known := standard.static_call(self, f"{base.name}.{name}", args)):
            return known
        label = f"{declared.name if declared else base.name}.{name}"
        return self._unseen_call(label, args, node, is_real=base.name not in standard.HELPERS)

    def _in_another_file(self, node: Node, class_name: str) -> Class | None:
        name = child(node, "name")
        site = Site(self.owner.file.path, line_of(name), text_of(name))
        if not (callee := self.unit.sources.callees.get(site)) or callee.path == site.path:
            return None
        return self.unit.file(callee.path).classes.get(class_name)

    def _chosen(self, home: Class, methods: list[Method], args: list[Operand]) -> Method | None:
        """The overload that javac takes, if we can be sure of it."""
        kinds = [each.type for each in args]
        fitting = [x for x in methods if not x.is_variadic and len(x.params) == len(args)]
        exact = [x for x in fitting if [each.type for each in x.params] == kinds]
        if exact or not fitting or not home.file.is_whole:
            return exact[0] if exact and home.file.is_whole else None
        is_inherited = home.inherits or fitting[0].name in _OF_EVERY_OBJECT
        if is_inherited and fitting[0].node.type == "method_declaration":
            return None
        if len(fitting) == 1 and not any(each.is_variadic for each in methods):
            return fitting[0]
        if not all(each.is_number for each in kinds):
            return None
        wider = [x for x in fitting if all(map(widens, kinds, (y.type for y in x.params)))]
        return next((x for x in wider if all(_is_as_narrow(x, y) for y in wider)), None)

    def _invoke(
        self, node: Node, method: Method, receiver: Operand | None, args: list[Operand]
    ) -> Operand:
        is_generic = any(_is_generic(each) for each in (method.node, method.owner.node))
        if is_generic and not all(x.type.is_primitive for x in method.params):
            return self._unseen_call(method.key, [*filter(None, [receiver]), *args], node)
        given = self._passed(method, args)
        receivers = [receiver] if receiver and not method.is_static else []
        for each in receivers:
            self.check_not_null(each)
        result = (
            UNKNOWN if is_generic and isinstance(method.result.form, ir.Opaque) else method.result
        )
        if is_generic or not (self._is_the_one(method) and self._may_lower(method)):
            self.unit.relies_on.add(method.name)
            passed = map(Operand, (each.type for each in method.params), given)
            gives = VOID if _is_statement(node) else result
            return self.outside(method.key, [*receivers, *passed], gives, is_real=True)
        targets = () if result == VOID else (self.b.variable(result.form),)
        self.b.emit(code.Call(targets, method.key, (*(x.value for x in receivers), *given)))
        return Operand(result, targets[0] if targets else Const(None, ir.ANY))

    def _passed(self, method: Method, args: list[Operand]) -> list[code.Value]:
        return [self.converted(x, y.type).value for x, y in zip(args, method.params, strict=True)]

    def _is_the_one(self, method: Method) -> bool:
        """No override runs in its place."""
        own, of_class = modifiers_of(method.node), modifiers_of(method.owner.node)
        if own & {"static", "private", "final"} or "final" in of_class:
            return True
        namesakes = [x for each in self.unit.classes.values() for x in each.methods(method.name)]
        is_redefined = any(x.owner is not method.owner and x.owner.inherits for x in namesakes)
        if is_redefined or method.name in (self.unit.sources.overridden or ()):
            return False
        self.unit.assumptions[f"no subclass overrides `{method.name}`"] = None
        return method.owner.is_plain

    def _may_lower(self, method: Method) -> bool:
        own = {x for x in modifiers_of(method.node) if not x.startswith("@ SuppressWarnings")}
        has_body = method.node.child_by_field_name("body")
        if not has_body or not own <= _HARMLESS or not self.lower_callee(method):
            return False
        self.unit.covers.add(method.name)
        return True

    def _unseen_call(
        self, name: str, args: list[Operand], node: Node, is_real: bool = True
    ) -> Operand:
        self.unit.relies_on.add(text_of(child(node, "name")))
        return self.outside(name, args, VOID if _is_statement(node) else UNKNOWN, is_real=is_real)


def _is_statement(node: Node) -> bool:
    """In an arrow of a switch, it may be the switch's value."""
    parent = node.parent
    if not parent or parent.type != "expression_statement":
        return False
    return not parent.parent or parent.parent.type != "switch_rule"


def _is_generic(node: Node) -> bool:
    return node.child_by_field_name("type_parameters") is not None


def _has_block(declared: Class) -> bool:
    return any(each.type == "block" for each in declared.members)


def _is_as_narrow(method: Method, other: Method) -> bool:
    return all(widens(x.type, y.type) for x, y in zip(method.params, other.params, strict=True))
