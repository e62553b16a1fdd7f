"""Assignments, by which JavaScript also declares fields, methods and exports."""

from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import NOTHING, UNKNOWN, Expr
from warehouse.graph.facts import CLASS_KINDS, FUNCTION_KINDS, Definition
from warehouse.graph.languages.script.invocations import InvocationLowering
from warehouse.graph.languages.script.patterns import NAMES
from warehouse.graph.languages.script.scopes import FUNCTIONS, Hint, Title
from warehouse.graph.languages.script.vocabulary import (
    EXPORT,
    EXPORTS,
    IS_MODULE,
    MODULE_EXPORTS,
    WHOLE_EXPORT,
    awaited,
    positional,
)
from warehouse.graph.linking.members import STATIC
from warehouse.graph.syntax import first_part, text_of

_EXPORTS = (b"exports", b"module.exports")
_OBJECT_CREATE = e.Member(e.Name("Object"), "create")


class _Holder(NamedTuple):
    """Something of this file that an assignment can give a new member."""

    definition: Definition
    prefix: str  # Of the member's name.
    this: Expr


class AssignmentLowering(InvocationLowering):
    def on_assignment_expression(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        hint = self.hint_for(node)
        if left is None or right is None:
            return UNKNOWN
        if node.children[0].type == "using":  # The grammar's reading of `using x = …`.
            self.bind_locals(left, value := self.visit(right))
            return value
        if left.type == "member_expression":
            return self._assign_property(node, left, right)
        if left.type == "subscript_expression":
            return self._assign_element(node, left, right)
        expected = self.path(left) if self.is_typed else None
        value = self.visit_with(right, hint._replace(expected=expected or UNKNOWN))
        self.assign(left, value)
        return value

    def on_augmented_assignment_expression(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        current = self.visit(left)
        value = self.visit_with(right, Hint(current))
        if (node.child_by_field_name("operator") or node).type not in ("||=", "??="):
            return current
        if left and left.type == "identifier":
            self.widen(current, value)
        return e.either((current, value))

    def assign(self, pattern: Node, value: Expr) -> None:
        for target, part in self.destructure(pattern, value):
            if target.type in NAMES:
                self.forget_narrowing(text_of(target))
                self.widen(self.use("write", target, text_of(target)), part)
            elif target.type == "member_expression":
                self.on_member_expression(target, "write")
            elif target.type == "subscript_expression":
                self.on_subscript_expression(target, "write")
            else:
                self.visit(target)

    def widen(self, variable: Expr, value: Expr) -> None:
        if variable not in self.open_ended:
            return
        if type(variable) is e.Local:
            self.bindings[variable.key] = e.either((self.bindings[variable.key], value))
        elif definition := self.definition_of(variable):
            definition.value = e.either((definition.value, value))

    def _assign_property(self, node: Node, left: Node, right: Node) -> Expr:
        owner, at = left.children[0], left.children[-1]
        name = text_of(at)
        if name == "exports" and self._is_exports(left):
            return self.export_whole(right, Title("default", at, node, self.owner))
        if self._is_exports(owner) or self._is_exports_alias(owner):
            return self._export_property(node, at, right)
        if name == "prototype" and (holder := self._holder(left)):
            return self._replace_prototype(holder, right)
        member = e.Member(self.receiver(owner), name)
        self.refer("write", at, name, member)
        value = self._assign_member(node, owner, at, member)
        self.forget_narrowing(text_of(left))
        return value

    def _assign_element(self, node: Node, left: Node, right: Node) -> Expr:
        owner, index = left.children[0], left.child_by_field_name("index")
        element = self.on_subscript_expression(left, "write")
        if index and (name := self.symbol_key(index)) and (of := self.path(owner)):
            return self._assign_member(node, owner, index, e.Member(of, name))
        holder = self._holder(owner) if right.type in FUNCTIONS else None
        return self.visit_with(right, Hint(element, None, holder.this if holder else UNKNOWN))

    def _assign_member(self, node: Node, owner: Node, at: Node, member: e.Member) -> Expr:
        right, holder = node.children[-1], self._holder(owner)
        title = self._member_title(holder, owner, Title(member.name, at, node, self.owner))
        is_function = right.type in FUNCTIONS
        this = (holder.this if holder else member.of) if is_function else UNKNOWN
        value = self.visit_with(right, Hint(member if self.is_typed else UNKNOWN, title, this))
        if is_function and title:
            self.refer("read", at, member.name, value)
        if holder:
            self._add_member(holder, member.name, at, node, value)
        return value

    def _member_title(self, holder: _Holder | None, owner: Node, title: Title) -> Title | None:
        """None for a function that is only stored, such as a local `socket.onclose`."""
        if holder and title.whole.children[-1].type in FUNCTIONS:
            of = holder.definition
            is_new = f"{of.key}.{holder.prefix}{title.name}" not in self.bindings
            if is_new and "hidden" not in of.flags:
                return title._replace(parent=of.key, kind="method")
        if (holder or self.scope.frame is self.module.frame) and self.path(owner):
            path = f"{text_of(owner).removesuffix('.prototype')}.".removeprefix("this.")
            return title._replace(path=path, kind="method")
        return None

    def _add_member(self, holder: _Holder, name: str, at: Node, node: Node, value: Expr) -> None:
        definition = holder.definition
        member = holder.prefix + name
        if existing := self.bindings.get(f"{definition.key}.{member}"):
            if existing is NOTHING:
                self.bind_member(definition.key, member, value)
            self.widen(existing, value)
            return
        if self.is_typed and definition.kind == "class":
            return  # Its fields are declared, so this one is inherited.
        if type(value) is e.Call and value.callee == e.Member(e.Member(holder.this, name), "bind"):
            return
        if not holder.prefix:
            _make_class(definition)
        held = self.definition_of(value)
        is_declared_here = held is not None and held.parent == definition.key
        if "hidden" not in definition.flags and not is_declared_here:
            field = self.define(name, "field", node, at, definition.key)
            documented = self.documented_type(node)
            field.value, value = documented or value, e.Defined(field.key)
            if documented is None:
                self.open_ended.add(value)
        self.bind_member(definition.key, member, value)

    def _holder(self, node: Node) -> _Holder | None:
        if node.type == "member_expression" and node.children[-1].text == b"prototype":
            holder = self._holder(node.children[0])
            if not holder or not holder.prefix:
                return None
            _make_class(holder.definition)
            return _Holder(holder.definition, "", e.This(holder.definition.key))
        if node.type == "this":
            return self._holder_of(self.find("this"))
        return self._holder_of(self.path(node))

    def _holder_of(self, expr: Expr | None, depth: int = 0) -> _Holder | None:
        match expr if depth < 6 else None:
            case e.This(key) as this if key in self.definitions:
                return _Holder(self.definitions[key], "", this)
            case e.Instance(e.Defined(key)) as this if "hidden" in self.definitions[key].flags:
                return None if self.is_typed else _Holder(self.definitions[key], "", this)
            case e.Local(key):
                return self._holder_of(self.bindings[key], depth + 1)
            case e.Member(of, name) if of in (EXPORTS, MODULE_EXPORTS):
                return self._holder_of(self.bindings.get(EXPORT + name), depth + 1)
            case e.Member(of, name) if outer := self._holder_of(of, depth + 1):
                key = f"{outer.definition.key}.{outer.prefix}{name}"
                return self._holder_of(self.bindings.get(key), depth + 1)
            case e.Defined(key) as this if key in self.definitions:
                definition = self.definitions[key]
                if definition.kind in FUNCTION_KINDS | CLASS_KINDS:
                    return _Holder(definition, STATIC, this)
                return self._holder_of(definition.value, depth + 1)
        return None

    def _replace_prototype(self, holder: _Holder, right: Node) -> Expr:
        definition = holder.definition
        if right.type == "object":
            owner, self.owner = self.owner, definition.key
            self.fill(definition, right, Hint(this=holder.this))
            self.owner = owner
        else:
            definition.bases += (self.visit(right),)
        return holder.this

    def library_call(self, call: e.Call, node: Node) -> Expr:
        """Library calls whose effect no signature can express."""
        match call:
            case e.Call(callee, (prototype, *_)) if callee == _OBJECT_CREATE and not self.is_typed:
                created, instance = self.anonymous_class(node)
                created.bases = (prototype,)
                return instance
            case e.Call(e.Member(e.Name("Promise"), "all"), (e.Items() as items,)):
                if type(row := positional(items)) is e.Tuple:
                    return e.library("Promise", e.Tuple(tuple(map(awaited, row.items))))
            case e.Call(e.Member(_, "inherits") | e.Name("inherits"), (child, parent)):
                if definition := self.definition_of(child):
                    _make_class(definition)
                    definition.bases += (e.Special("extend", (parent,)),)
            case e.Call(e.Member(e.Name("Object"), "assign" | "setPrototypeOf"), (_, *sources)):
                if not self.is_typed and (
                    holder := self._holder(first_part(node.children[-1]) or node)
                ):
                    holder.definition.bases += () if holder.prefix else tuple(sources)
        return call

    def _is_exports(self, node: Node) -> bool:
        if node.end_byte - node.start_byte > len(_EXPORTS[1]) or node.text not in _EXPORTS:
            return False
        variable = self.find(text_of(node).partition(".")[0])
        return variable is None or self.definition_of(variable) is not None

    def _is_exports_alias(self, node: Node) -> bool:
        """After `const api = exports`."""
        variable = self.find(text_of(node)) if node.type == "identifier" else None
        definition = self.definition_of(variable)
        return definition is not None and definition.value == EXPORTS

    def export_whole(self, node: Node, title: Title) -> Expr:
        """`module.exports = …`, and TypeScript's `export = …`."""
        if own_name := node.child_by_field_name("name"):
            title = title._replace(name=text_of(own_name), at=own_name)
        value = self.visit_with(node, Hint(title=None if node.type == "object" else title))
        self.bindings[WHOLE_EXPORT], self.bindings[IS_MODULE] = value, UNKNOWN
        return value

    def _export_property(self, node: Node, at: Node, right: Node) -> Expr:
        name = text_of(at)
        title = Title(name, at, node, self.owner)
        if right.type in (*FUNCTIONS, "class"):
            this = UNKNOWN if name[:1].isupper() else EXPORTS
            value = self.visit_with(right, Hint(UNKNOWN, title, this))
        elif right.type in ("identifier", "member_expression", "assignment_expression"):
            value = self.visit(right)
        elif right.text in (b"void 0", b"undefined"):  # How compilers announce their exports.
            return NOTHING
        else:
            variable = self.define(name, "variable", node, at, self.owner)
            owner, self.owner = self.owner, variable.key
            variable.value, value = self.visit(right), e.Defined(variable.key)
            self.owner = owner
        self.bindings[EXPORT + name], self.bindings[IS_MODULE] = value, UNKNOWN
        if whole := self._holder_of(self.bindings.get(WHOLE_EXPORT)):
            self.bind_member(whole.definition.key, whole.prefix + name, value)
        return value


def _make_class(definition: Definition) -> None:
    """A function whose instances have members is a constructor."""
    if definition.kind == "function":
        definition.kind = "class"
