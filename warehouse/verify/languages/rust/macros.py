"""The standard macros. Any other could expand to anything, and is refused."""

import re
from functools import partial

from tree_sitter import Node

from warehouse.graph.syntax import line_of, parser_for, text_of
from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.languages.flattened import bytes_constant, child, parts, refuse
from warehouse.verify.languages.rust import types
from warehouse.verify.languages.rust.calls import Calls, is_spelled, spelled
from warehouse.verify.languages.rust.context import DIVERGED, NOTHING
from warehouse.verify.languages.rust.numbers import PANIC, panic_with
from warehouse.verify.languages.rust.types import BOOL, Operand

_PANICS = ("panic", "unreachable", "unimplemented", "todo")
_PRINTS = ("print", "println", "eprint", "eprintln")
_FORMATS = (*_PANICS, *_PRINTS, "format", "write", "writeln")
_ASSERTIONS = {"assert": "", "assert_eq": "==", "assert_ne": "!="}
_PLACEHOLDER = re.compile(r"\{\{|\{\s*([^\W\d]\w*)?([^{}]*)\}")


class Macros(Calls):
    def macro(self, node: Node) -> Operand:
        name = text_of(child(node, "macro"))
        inside = text_of(parts(node)[-1])[1:-1]
        if name in self.module.macros:
            refuse(f"the macro `{name}!`")
        if name == "matches":
            return self._matches(node, inside)
        if name == "vec":
            return self._vector(node, self._parsed(node, f"[{inside}\n]"))
        if name not in _FORMATS and name.removeprefix("debug_") not in _ASSERTIONS:
            refuse(f"the macro `{name}!`")
        args = parts(child(self._parsed(node, f"f({inside}\n)"), "arguments"))
        if name in _ASSERTIONS:
            self._assert(node, _ASSERTIONS[name], args)
        elif name.startswith("debug_assert"):
            self.in_debug_build(lambda: self._assert(node, _ASSERTIONS[name[6:]], args))
        else:
            return self.full(lambda: self._formatting(node, name, args))
        return NOTHING

    def _formatting(self, node: Node, name: str, args: list[Node]) -> Operand:
        if name.startswith("write"):
            return self._write(node, name, args)
        template, values = self._formatted(args)
        label = f"{name}!({template})"
        is_plain = not any(x.target or not all(_is_data(y) for y in x.row) for x in values)
        if name in _PRINTS:
            return self.outside(label, values, types.UNIT, is_real=is_plain)
        if name == "format":
            return self.outside(label, values, types.STRING)
        if values:
            self.outside(label, values, types.UNIT)
        if not args:
            self.b.emit(PANIC)
        elif name == "panic" and not re.search("[{}]", template):
            self.b.emit(panic_with(self.literal(args[0]).one))
        else:
            self.b.emit(panic_with(bytes_constant(label.encode())))
        return DIVERGED

    def _write(self, node: Node, name: str, args: list[Node]) -> Operand:
        template = ""

        def evaluate() -> list[Operand]:
            nonlocal template
            template, values = self._formatted(args[1:])
            return values

        operands = self.with_receiver(self.followed(self.find(args[0])), evaluate)
        return self.unseen(node, f"{name}!({template})", operands)

    def _formatted(self, args: list[Node]) -> tuple[str, list[Operand]]:
        """Names in the template become arguments, so that they can be renamed."""
        if not args:
            return "", []
        if "string_literal" not in args[0].type or any("assignment" in x.type for x in args):
            refuse("such arguments of a formatting macro")
        if re.search(r"\\(x|u\{0*)7[bB]", text_of(args[0])):
            refuse("an escaped brace in a format")
        found = [self._shown(self.find(x)) for x in args[1:]]

        def numbered(match: re.Match[str]) -> str:
            if "$" in match[0] or ".*" in match[0] or "\\" in match[0] or match[0].endswith("p}"):
                refuse(f"the format `{match[0]}`")
            if not match[1]:
                return match[0]
            found.append(
                self._shown(self.scope.get(match[1]) or refuse(f"the format `{match[0]}`"))
            )
            return f"{{{len(found) - 1}{match[2]}}}"

        return _PLACEHOLDER.sub(numbered, text_of(args[0])), found

    def _shown(self, found: types.Located | Operand) -> Operand:
        value = self.borrowed(self.followed(found), is_mutable=False)
        # Formatting takes any number, so it leaves a literal's type to its default.
        kind = self.types.resolved(value.type.inner)
        return value._replace(type=types.unknown(kind.name)) if kind.is_scalar else value

    def _assert(self, node: Node, symbol: str, args: list[Node]) -> None:
        def holds() -> Value:
            if not symbol:
                return self.given(args[0], BOOL).one
            return self.compared(node, symbol, args[0], args[1]).one

        fail = partial(self._formatting, node, "panic", args[2 if symbol else 1 :])
        self.b.when(self.full(holds), tuple, lambda: self.full(fail))

    def compared(self, node: Node, symbol: str, *sides: Node) -> Operand:
        """A comparison borrows its operands."""
        found: list[Operand] = []
        for each in sides:
            if is_spelled(each) and found and not self.plain(found[0]).type.is_scalar:
                found.append(spelled(each))
                continue
            side = self.find(each)
            if isinstance(side, Operand) and not any(map(types.is_owned, side.type.slots)):
                found.append(side)
            else:
                value = self.borrowed(self.located(side), is_mutable=False)
                found.append(value._replace(type=value.type.inner))
        return self.binary(node, symbol, *found)

    def _matches(self, node: Node, inside: str) -> Operand:
        comma = next((x for x in parts(node)[-1].children if x.type == ","), None) or refuse(
            "`matches!`"
        )
        at = comma.start_byte - parts(node)[-1].start_byte - 1
        subject, pattern = inside.encode()[:at].decode(), inside.encode()[at + 1 :].decode()
        arms = f"{pattern.rstrip().rstrip(',')}\n=> true, _ => false"
        return self.value(self._parsed(node, f"match ({subject}) {{ {arms} }}"))

    def _vector(self, node: Node, array: Node) -> Operand:
        element = self.types.hole(node.id)
        if length := array.child_by_field_name("length"):
            fill = self.given(parts(array)[0], element)
            return self.new_vector(element, self.index(length), fill)
        items = self.operands(parts(array), [element] * len(parts(array)))
        found = self.new_vector(element, Const(len(items), ir.UINT64))
        for at, each in enumerate(items):
            self.b.emit(code.Store(found.one, Const(at, ir.UINT64), each.one))
        return found

    def _parsed(self, node: Node, expression: str) -> Node:
        """Kept, since inference knows a literal by its node."""
        if node.id not in self.unit.macro_bodies:
            source = "\n" * (line_of(node) - 1) + f"const X: T = {expression};"
            root = parser_for("rust").parse(source.encode()).root_node
            if root.has_error or len(parts(root)) != 1:
                refuse(f"the arguments of `{text_of(child(node, 'macro'))}!`")
            self.unit.macro_bodies[node.id] = child(parts(root)[0], "value")
        return self.unit.macro_bodies[node.id]


def _is_data(value: Value) -> bool:
    return not isinstance(value.type, ir.Opaque)
