"""Finds the one function that a call runs, and binds its parameters."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.languages.c import standard_names, syntax, types
from warehouse.verify.languages.c.declarators import Declared, Signature
from warehouse.verify.languages.c.effects import Effect, require_any_order
from warehouse.verify.languages.c.frames import Routine
from warehouse.verify.languages.c.outsiders import Outsiders
from warehouse.verify.languages.c.places import Operand, Place
from warehouse.verify.languages.c.scopes import Entry, Scope, Unit
from warehouse.verify.languages.c.syntax import text
from warehouse.verify.languages.c.types import CType, Number, Reference, Struct


class Argument(NamedTuple):
    node: Node
    item: Place | Operand  # Not read yet, since its parameter may be a reference.
    effects: set[Effect]


class Callee(NamedTuple):
    entry: Entry  # Its definition, if we have it.
    signature: Signature
    scope: Scope  # With a template's arguments.
    unit: Unit
    is_virtual: bool = False

    @property
    def key(self) -> str:
        kinds = ", ".join(str(each.type) for each in self.signature.params)
        return f"{self.unit.path}: {self.entry.scope.qualified(self.entry.name)}({kinds})"


class Overloads(Outsiders):
    def arguments(self, nodes: list[Node]) -> list[Argument]:
        return [Argument(each, *self.watched(partial(self.evaluate, each))) for each in nodes]

    def resolved(self, seen: list[Entry], name: Node | None, arguments: list[Argument]) -> Callee:
        """`seen` are the declarations before the call. A definition may come after it."""
        first = seen[0]
        if any(each.kind != "function" for each in seen):
            raise UnsupportedError(f"`{first.name}`, which is not surely a function")
        overloads: dict[object, list[Callee]] = {}
        for entry in first.scope.entries[first.name]:
            callee = self._instance(entry, name, arguments)
            overloads.setdefault(self._identity(callee), []).append(callee)
        visible = [x for x in overloads.values() if any(each.entry in seen for each in x)]
        viable = [x for x in map(_merged, visible) if _takes(x.signature, len(arguments))]
        if len(viable) > 1:
            viable = _exact(viable, arguments)
        if len(viable) != 1 or self._has_rivals(viable[0], arguments):
            raise UnsupportedError(f"a call of `{first.name}` whose overload is not plain")
        return viable[0]

    def bound(self, callee: Callee, arguments: list[Argument]) -> list[Place | Operand]:
        """A place for each reference, and a value for each other parameter."""
        params, items, effects = callee.signature.params, [], []
        for at, argument in enumerate(arguments):
            item, more = self.watched(
                self._binder(params[at] if at < len(params) else None, argument)
            )
            items.append(item)
            effects.append(argument.effects | more)
        for param in params[len(arguments) :]:
            assert param.initial
            with self.inside(callee.scope, Routine(), callee.unit):
                [default] = self.arguments([param.initial])
                item, more = self.watched(self._binder(param, default))
            items.append(item)
            effects.append(default.effects | more)
        require_any_order(effects)
        return items

    def _binder(self, param: Declared | None, argument: Argument) -> Callable[[], Place | Operand]:
        if param is None:
            return lambda: self.by_default(self.loaded(argument.item))
        if isinstance(kind := param.type, Reference):
            return lambda: self.referred(kind, argument.item, argument.node)
        return lambda: self._converted(self.loaded(argument.item), kind)

    def _converted(self, value: Operand, kind: CType) -> Operand:
        is_literal = value.type == kind == types.C_STRING  # Stays text for a callee outside.
        return value if is_literal else self.convert(value, kind)

    def _identity(self, callee: Callee) -> object:
        function = syntax.function_declarator(callee.entry.declarator)
        is_const = bool(function) and any(
            text(x) == "const" for x in (function.children if function else ())
        )
        kinds = tuple(each.type for each in callee.signature.params)
        return (kinds, is_const, bool(callee.scope.bound)) if self.dialect.has_overloads else None

    def _instance(self, entry: Entry, name: Node | None, arguments: list[Argument]) -> Callee:
        if entry.kind != "function":
            raise UnsupportedError(f"`{entry.name}`, which is not surely a function")
        scope, template = Scope(entry.scope), entry.node.parent
        if template and template.type == "template_declaration":
            given = [self.described(x) for x in (syntax.template_arguments(name) if name else ())]
            scope.bound.update(_deduced(entry, template, given, arguments))
        with self.inside(scope):
            is_virtual = any(
                each.type in ("virtual", "virtual_specifier") for each in syntax.below(entry.node)
            )
            return Callee(entry, self.signature(entry), scope, self.unit, is_virtual)

    def _has_rivals(self, callee: Callee, arguments: list[Argument]) -> bool:
        """Whether the arguments' namespaces, or std, may offer a better match."""
        entry = callee.entry
        if not self.dialect.has_overloads or entry.scope.record:
            return False
        is_standard = entry.name in standard_names.OVERLOADED
        if is_standard and (callee.scope.bound or not _exact([callee], arguments)):
            return True
        is_plain = all(isinstance(x.item.type, Number) and not x.item.type.base for x in arguments)
        others = (
            x for x in self.unit.entries if x.name == entry.name and x.scope is not entry.scope
        )
        return not is_plain and any(not each.scope.record for each in others)


def _merged(declarations: list[Callee]) -> Callee:
    """The definition, with the defaults that any declaration gives."""
    bodies = [each for each in declarations if each.entry.node.child_by_field_name("body")]
    if len(bodies) > 1:
        raise UnsupportedError(f"`{bodies[0].entry.name}`, which is defined twice")
    callee = (bodies or declarations)[-1]
    params = list(callee.signature.params)
    for other in declarations:
        for at, param in enumerate(other.signature.params[: len(params)]):
            params[at] = params[at]._replace(initial=params[at].initial or param.initial)
    is_virtual = any(each.is_virtual for each in declarations)
    return callee._replace(
        signature=callee.signature._replace(params=params), is_virtual=is_virtual
    )


def _takes(signature: Signature, count: int) -> bool:
    least = sum(each.initial is None for each in signature.params)
    return least <= count and (count <= len(signature.params) or signature.is_variadic)


def _exact(callees: list[Callee], arguments: list[Argument]) -> list[Callee]:
    """Those that need no conversion. We do not know what is const, so nothing may turn on it."""

    def by_value(kind: CType) -> CType | None:
        kind = kind.to if isinstance(kind, Reference) and kind.is_const else kind
        return kind if isinstance(kind, Number | Struct | types.Vector | types.Builtin) else None

    given = [each.item.type for each in arguments]
    wanted = [[by_value(x.type) for x in each.signature.params[: len(given)]] for each in callees]
    if any(None in each for each in wanted):
        return []
    return [each for each, kinds in zip(callees, wanted, strict=True) if kinds == given]


def _deduced(
    entry: Entry, template: Node, given: list[CType], arguments: list[Argument]
) -> dict[str, CType]:
    listed = syntax.child(template, "parameters").named_children
    function = syntax.function_declarator(entry.declarator)
    is_plain = template.named_child_count == 2 and {x.type for x in listed} == {
        "type_parameter_declaration"
    }
    names = [text(each.children[-1]) for each in listed]
    found = dict(zip(names, given, strict=False))
    params = syntax.child(function, "parameters").named_children if function else []
    for param, argument in zip(params, arguments, strict=False):
        kind, declarator = (
            param.child_by_field_name("type"),
            param.child_by_field_name("declarator"),
        )
        is_whole = not declarator or declarator.type in ("identifier", "reference_declarator")
        if kind and text(kind) in names[len(given) :] and is_whole:
            is_plain &= found.setdefault(text(kind), argument.item.type) == argument.item.type
    if not is_plain or len(found) != len(names):
        raise UnsupportedError(f"the template `{entry.name}`")
    return found
