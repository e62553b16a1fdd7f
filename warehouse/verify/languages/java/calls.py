"""Java's calls and `new`: callees that we lower, the standard library, and the rest."""

import re
from abc import abstractmethod
from collections.abc import Sequence

from tree_sitter import Node

from warehouse.graph.syntax import line_of, text_of
from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Const
from warehouse.verify.languages.flattened import child, descendants, parts, refuse, spelling
from warehouse.verify.languages.java import overloads, standard
from warehouse.verify.languages.java.classes import Class, Method, modifiers_of
from warehouse.verify.languages.java.expressions import Expressions
from warehouse.verify.languages.java.places import Named
from warehouse.verify.languages.java.types import STRING, UNKNOWN, VOID, Operand
from warehouse.verify.sources import Site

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
            return self._unseen_call(f"super.{name}", self._with_this(self.arguments(node)), node)
        if spelling(target) in _STREAMS and self.owner.file.is_standard("System"):
            stream = spelling(target).replace(" ", "")
            if any(x.type == "method_invocation" for x in descendants(child(node, "arguments"))):
                self.assume(f"`{stream}` is not replaced")
            return self._unseen_call(f"{stream}.{name}", self.arguments(node), node)
        base, args = self.qualifier(target), self.arguments(node)
        if isinstance(base, Named):
            return self._of_class(node, base, name, args)
        if base.type == STRING and name in standard.STATIC_IN_STRING:
            return self._unseen_call(f"String.{name}", args, node, is_real=False)
        if base.type == STRING:
            self.check_not_null(base)
            self.takes_strings_by_value()
            known = standard.string_call(self, base.value, name, args)
            return known or self._unseen_call(f".{name}", [base, *args], node, is_real=False)
        declared = self.class_of(base.type)
        among = declared.methods(name) if declared else []
        if method := declared and overloads.chosen(self.owner, declared, among, args):
            return self._invoke(node, method, base, args)
        return self._unseen_call(f".{name}", [base, *args], node, among)

    def creation(self, node: Node) -> Operand:
        written = child(node, "type")
        if parts(node) != [written, child(node, "arguments")]:
            refuse("an anonymous or inner class")
        kind = self.owner.type(written)
        declared, args = self.class_of(kind), self.arguments(node)
        if declared and not (declared.has_superclass or declared.is_inner or _has_block(declared)):
            chosen = overloads.chosen(self.owner, declared, declared.constructors, args)
            if chosen and self._may_lower(chosen):
                given, made = self._passed(chosen, args), self.b.let("new_record", to=kind.form)
                self.b.emit(code.Call((), chosen.key, (made, *given)))
                return Operand(kind, made)
        return self.unseen_creation(written, args)

    def unseen_creation(
        self, written: Node, args: list[Operand], *, is_thrown: bool = False
    ) -> Operand:
        self.unit.relies_on.add(text_of(written))
        kind, words = self.owner.type(written), re.findall(r"[\w$]+", text_of(written))
        inner = {each.written_name for each in self.unit.classes.values() if each.is_inner}
        may_be_inherited = self.owner.sees_inherited_names and not self.class_of(kind)
        if self.this and (may_be_inherited or inner.intersection(words)):
            # An inner class also takes the object around it, which the source does not show.
            self.b.emit(code.Outside((), "enclose", (self.this.value,), is_for_proofs=True))
        name = f"new {kind.name.strip()}"
        if is_thrown:
            return self.outside(name, args, VOID, is_real=True, variant=f"throw {kind.name}")
        return self.outside(name, args, kind, variant=kind.name)

    def _with_this(self, args: list[Operand]) -> list[Operand]:
        return [self.this, *args] if self.this else args

    def _unqualified(self, node: Node, name: str) -> Operand:
        args = self.arguments(node)
        home = next((each for each in self.owner.outwards() if each.methods(name)), None)
        among = home.methods(name) if home else []
        method = home and overloads.chosen(self.owner, home, among, args)
        if method and (method.is_static or (home is self.owner and self.this)):
            return self._invoke(node, method, self.this, args)
        imports = [x for x in self.owner.file.imports if x.startswith("static ")]
        sources = {x.rpartition(".")[0] for x in imports if x.endswith((".*", f".{name}"))}
        may_be_a_member = (
            home or self.owner.sees_inherited_names or name in overloads.OF_EVERY_OBJECT
        )
        if len(sources) == 1 and not may_be_a_member:
            return self._imported(node, sources.pop(), name, args)
        may_be_inherited = not home or home.inherits or name in overloads.OF_EVERY_OBJECT
        if not self.this or (not may_be_inherited and all(x.is_static for x in among)):
            return self._unseen_call(f"{home.name}.{name}" if home else name, args, node, among)
        is_own = (
            home is self.owner
            or name in overloads.OF_EVERY_OBJECT
            or not (self.owner.outer or sources)
        )
        variant = "" if is_own else "unqualified"
        return self._unseen_call(f".{name}", [self.this, *args], node, among, variant=variant)

    def _imported(self, node: Node, source: str, name: str, args: list[Operand]) -> Operand:
        if source == "static java.lang.Math":
            known = standard.static_call(self, f"Math.{name}", args)
            return known or self._unseen_call(f"Math.{name}", args, node, is_real=False)
        owner = source.removeprefix("static ").rpartition(".")[2]
        is_real = not standard.is_helper(owner, name)
        return self._unseen_call(f"{owner}.{name}", args, node, is_real=is_real, variant=source)

    def _of_class(self, node: Node, base: Named, name: str, args: list[Operand]) -> Operand:
        declared = base.declared or self._in_another_file(node, base.name)
        among = declared.methods(name) if declared else []
        method = declared and overloads.chosen(self.owner, declared, among, args)
        if method and method.is_static:
            return self._invoke(node, method, None, args)
        is_standard = not declared and self.owner.file.is_standard(base.name)
        if is_standard and (known := standard.static_call(self, f"{base.name}.{name}", args)):
            self.assume(f"`{base.name}` is java.lang's")
            return known
        label = f"{declared.name if declared else base.name}.{name}"
        is_real = bool(declared) or not standard.is_helper(base.name, name)
        return self._unseen_call(label, args, node, among, is_real=is_real)

    def _in_another_file(self, node: Node, class_name: str) -> Class | None:
        name = child(node, "name")
        site = Site(self.owner.file.path, line_of(name), text_of(name))
        if not (callee := self.unit.sources.callees.get(site)) or callee.path == site.path:
            return None
        return self.unit.file(callee.path).classes.get(class_name)

    def _invoke(
        self, node: Node, method: Method, receiver: Operand | None, args: list[Operand]
    ) -> Operand:
        is_generic = any(_is_generic(each) for each in (method.node, method.owner.node))
        receivers = [receiver] if receiver and not method.is_static else []
        name = f"{'' if receivers else method.owner.name}.{method.name}"
        if is_generic and not all(x.type.is_primitive for x in method.params):
            return self._unseen_call(name, receivers + args, node, [method], variant=method.key)
        given = self._passed(method, args)
        for each in receivers:
            self.check_not_null(each)
        result = (
            UNKNOWN if is_generic and isinstance(method.result.form, ir.Opaque) else method.result
        )
        if is_generic or not (self._is_the_one(method) and self._may_lower(method)):
            self.unit.relies_on.add(method.name)
            passed = map(Operand, (each.type for each in method.params), given)
            gives = VOID if _is_statement(node) else result
            return self.outside(
                name, [*receivers, *passed], gives, is_real=True, variant=method.key, among=[method]
            )
        if not _is_final(method):
            self.assume(f"no subclass overrides `{method.name}`")
        targets = () if result == VOID else (self.b.variable(result.form),)
        self.b.emit(code.Call(targets, method.key, (*(x.value for x in receivers), *given)))
        return Operand(result, targets[0] if targets else Const(None, ir.ANY))

    def _passed(self, method: Method, args: list[Operand]) -> list[code.Value]:
        return [self.converted(x, y.type).value for x, y in zip(args, method.params, strict=True)]

    def _is_the_one(self, method: Method) -> bool:
        """No override runs in its place."""
        if _is_final(method):
            return True
        namesakes = [x for each in self.unit.classes.values() for x in each.methods(method.name)]
        is_redefined = any(x.owner is not method.owner and x.owner.inherits for x in namesakes)
        is_redefined |= any(method.name in x.local_methods for x in self.unit.files.values())
        is_overridden = is_redefined or method.name in (self.unit.sources.overridden or ())
        return method.owner.is_plain and not is_overridden

    def _may_lower(self, method: Method) -> bool:
        own = {x for x in modifiers_of(method.node) if not x.startswith("@ SuppressWarnings")}
        if not method.has_body or not own <= _HARMLESS or not self.lower_callee(method):
            return False
        self.unit.covers.add(method.name)
        if method.is_static or method.node.type != "method_declaration":
            self.assume_initialised(method.owner)
        return True

    def _unseen_call(
        self,
        name: str,
        args: list[Operand],
        node: Node,
        among: Sequence[Method] = (),
        *,
        is_real: bool = True,
        variant: str = "",
    ) -> Operand:
        self.unit.relies_on.add(text_of(child(node, "name")))
        gives = VOID if _is_statement(node) else UNKNOWN
        return self.outside(name, args, gives, is_real=is_real, variant=variant, among=among)


def _is_statement(node: Node) -> bool:
    """In an arrow of a switch, it may be the switch's value."""
    parent = node.parent
    if not parent or parent.type != "expression_statement":
        return False
    return not parent.parent or parent.parent.type != "switch_rule"


def _is_final(method: Method) -> bool:
    own, of_class = modifiers_of(method.node), modifiers_of(method.owner.node)
    return bool(own & {"static", "private", "final"}) or "final" in of_class


def _is_generic(node: Node) -> bool:
    return node.child_by_field_name("type_parameters") is not None


def _has_block(declared: Class) -> bool:
    return any(each.type == "block" for each in declared.members)
