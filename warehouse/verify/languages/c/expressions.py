"""Lowers expressions to places and operands."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace

from tree_sitter import Node

from warehouse.verify.ir import code
from warehouse.verify.ir import types as ir
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.languages.c import places as p
from warehouse.verify.languages.c import syntax, types
from warehouse.verify.languages.c.declarators import Declared
from warehouse.verify.languages.c.effects import require_any_order
from warehouse.verify.languages.c.memory import ZERO, values_of
from warehouse.verify.languages.c.numbers import common, number_literal, unescaped
from warehouse.verify.languages.c.operators import integer, known_integer
from warehouse.verify.languages.c.places import Operand, Place, Scalar
from warehouse.verify.languages.c.syntax import child, refusal, text
from warehouse.verify.languages.c.types import ArrayOf, CType, Number, Pointer, Unseen, Vector
from warehouse.verify.languages.c.variables import Variables

_SPELLED = {"and": "&&", "or": "||", "not": "!", "not_eq": "!=", "compl": "~", "xor": "^"}
# After a bracketed name, these begin either a cast's operand or the rest of an expression.
_AMBIGUOUS_STARTS = ("-", "+", "*", "&", "(")


class Expressions(Variables):
    @abstractmethod
    def call(self, node: Node) -> Place | Operand: ...

    @abstractmethod
    def printed(self, node: Node) -> Operand | None: ...

    def value(self, node: Node) -> Operand:
        return self.loaded(self.evaluate(node))

    def place(self, node: Node) -> Place:
        if not isinstance(item := self.evaluate(node), Place):
            raise refusal(node)
        return item

    def condition(self, node: Node) -> Value:
        return self.truth(self.value(node))

    def constant(self, node: Node) -> int:
        found: list[int | None] = []

        def lower() -> None:
            found.append(known_integer(self.value(node)))

        self.without_changes(lambda: self.b.written(lower), "a constant")
        if found[0] is None:
            raise UnsupportedError(f"`{text(node)}`, which is not a constant that we can work out")
        return found[0]

    def evaluate(self, node: Node) -> Place | Operand:
        match node.type:
            case "identifier" | "qualified_identifier" | "type_identifier":
                return self.named(node)
            case "parenthesized_expression" | "condition_clause":
                item = self.evaluate(syntax.only(node))
                is_name = syntax.unwrapped(node).type == "identifier" and isinstance(item, p.Remote)
                if is_name and node.next_sibling and text(node.next_sibling) in _AMBIGUOUS_STARTS:
                    raise UnsupportedError(f"`{text(node)}`, which may be a cast")
                return item
            case "this" if self.routine.this:
                return self.address(self.routine.this)
            case "call_expression":
                return self.call(node)
            case "field_expression":
                return self._field(node)
            case "subscript_expression":
                return self._subscript(node)
            case "pointer_expression" if _sign(node) == "*":
                return self.follow(self.value(child(node, "argument")))
            case "pointer_expression":
                return self.address(self.place(child(node, "argument")))
        return self._computed(node)

    def _computed(self, node: Node) -> Operand:
        match node.type:
            case "unary_expression":
                return self.unary(_sign(node), self.value(child(node, "argument")))
            case "binary_expression":
                return self.printed(node) or self._binary(node)
            case "assignment_expression":
                right = child(node, "right")
                return self._assign(child(node, "left"), _sign(node)[:-1], right)[1]
            case "update_expression":
                before, after = self._assign(child(node, "argument"), _sign(node)[0], None)
                return after if node.children[0].type in ("++", "--") else before
            case "comma_expression":
                self._builtin_operand(child(node, "left"))
                return self._builtin_operand(child(node, "right"))
            case "conditional_expression":
                return self._conditional(node)
            case "cast_expression":
                return self._cast(node)
            case "compound_literal_expression":
                kind = self.described(child(node, "type"))
                return self.load(self.made(Declared("", kind, False, child(node, "value"))))
            case "sizeof_expression":
                return integer(types.size_of(self._measured(node)), types.SIZE)
        return self._literal(node)

    def cast(self, operand: Operand, to: CType) -> Operand:
        return p.Blank(to) if to == types.VOID else self.convert(operand, to)

    def object_of(self, node: Node) -> Place:
        """What is before the `.` or `->` of a member."""
        if _sign(node) == "->":
            return self.follow(self.value(child(node, "argument")))
        if _sign(node) != ".":
            raise refusal(node)
        return self.materialised(child(node, "argument"))

    def materialised(self, node: Node) -> Place:
        if isinstance(item := self.evaluate(node), Place):
            return item
        is_object = not isinstance(item.type, Pointer | Unseen)
        if is_object and self.dialect.has_classes and syntax.may_be_place(node):
            raise refusal(node)  # A write would go to our copy.
        return self.holding(Declared("", item.type, False), item)

    def element(self, container: Place | Operand, index: Value) -> Place:
        kind = container.type
        if isinstance(kind, Vector):
            array = values_of(self.loaded(container))[0]
            self.touch_vector(array, is_write=False)
            at = p.Span(Pointer(kind.element), array, index, is_tracked=True)
            return p.Element(kind.element, at, self.length(array))
        if kind == types.STRING and isinstance(container, Place):
            end = self.length(values_of(self.load(container))[0])
            self.undefined_if(
                self.is_outside(index, end, may_be_end=True), "an index out of bounds"
            )
            return p.Letter(types.CHAR, container, index)
        if isinstance(container, p.Group | p.Field | p.Chosen) and isinstance(kind, ArrayOf):
            options = self.parts(container)
            if _ends_its_struct(container):
                is_within = self.b.let("lt", index, Const(len(options), ir.INT64))
                self.unsupported_unless(is_within, "an index past an array that ends its struct")
            return self._one_of(options, index)
        pointer = self.loaded(container)
        if isinstance(pointer, p.Quoted):
            pointer = self.convert(pointer, pointer.type)
        if isinstance(pointer, p.Span):
            offset = index if pointer.offset is ZERO else self.b.let("add", pointer.offset, index)
            return self.follow(replace(pointer, offset=offset))
        return self.remote("[]", pointer, Scalar(types.LONG, index))

    def _one_of(self, options: list[Place], index: Value) -> Place:
        if (
            isinstance(index, Const)
            and isinstance(index.value, int)
            and 0 <= index.value < len(options)
        ):
            return options[index.value]
        end = Const(len(options), ir.INT64)
        self.undefined_if(self.is_outside(index, end), "an index out of bounds")
        return p.Chosen(options[0].type, index, tuple(options))

    def address(self, place: Place) -> Operand:
        if isinstance(place, p.Chosen):  # One past the end is a valid address, and not an index.
            raise UnsupportedError("the address of an element of such an array")
        return super().address(place)

    def _literal(self, node: Node) -> Operand:
        written = text(node)
        match node.type:
            case "number_literal":
                value, kind = number_literal(written.lstrip("+-"))
                number = Scalar(kind, Const(value, kind.held))
                return self.unary("-", number) if written[0] == "-" else number
            case "char_literal" if len(letter := unescaped(written)) == 1:
                return integer(ir.INT8.wrap(ord(letter)), self.dialect.character)
            case "string_literal":
                return p.Quoted(types.C_STRING, unescaped(written))
            case "concatenated_string" if all(x.type == "string_literal" for x in node.children):
                return p.Quoted(types.C_STRING, "".join(unescaped(text(x)) for x in node.children))
            case "true" | "false" if written.islower():
                return Scalar(types.BOOL, Const(written == "true", ir.BOOL))
            case "true" | "false":  # The grammar takes TRUE and FALSE for literals too.
                return self.loaded(self.named(node))
            case "null":
                return p.Blank(types.NULLPTR)
        raise refusal(node)

    def _field(self, node: Node) -> Place | Operand:
        name = child(node, "field")
        if name.type != "field_identifier":
            raise refusal(name)
        owner = self.object_of(node)
        if not isinstance(owner, p.Remote) or self.dialect.has_classes:
            return self.member(owner, text(name))
        path = f"{owner.name}.{text(name)}"
        return p.Remote(Unseen(path), path, owner.args)

    def _subscript(self, node: Node) -> Place:
        position = node.child_by_field_name("index") or syntax.only(child(node, "indices"))

        def container() -> Place | Operand:
            item = self.evaluate(child(node, "argument"))
            is_kept = isinstance(item.type, ArrayOf | Vector) or item.type == types.STRING
            if is_kept and syntax.may_be_place(child(node, "argument")):
                raise refusal(node)
            return item if is_kept else self.loaded(item)

        whole, index = self.in_any_order(container, lambda: self.value(position))
        if not types.is_integer(index.type) and not isinstance(index.type, Unseen):
            raise refusal(node)
        return self.element(whole, self.index(self.loaded(index)))

    def _builtin_operand(self, node: Node) -> Operand:
        operand = self.value(node)
        self.require_no_overloads("an operator", operand)
        return operand

    def _binary(self, node: Node) -> Operand:
        sign, left, right = _sign(node), child(node, "left"), child(node, "right")
        if sign in ("&&", "||"):
            join = self.b.both if sign == "&&" else self.b.either
            first = self.truth(self._builtin_operand(left))
            return Scalar(types.BOOL, join(first, lambda: self.truth(self._builtin_operand(right))))
        x, y = self.in_any_order(lambda: self.value(left), lambda: self.value(right))
        return self.binary(sign, x, y)

    def _assign(self, left: Node, sign: str, right: Node | None) -> tuple[Operand, Operand]:
        """The value before, where there is a `sign`, and the value after."""
        place, finding = self.watched(lambda: self.place(left))
        before, reading = self.watched(lambda: self.load(place) if sign else p.Blank(types.VOID))
        given, giving = self.watched(lambda: self._assigned(right, place.type))
        require_any_order([finding | reading, giving])
        after = self.binary(sign, before, given) if sign else given
        is_remote = isinstance(place, p.Remote) and isinstance(place.type, Unseen)
        if is_remote and (self.dialect.has_overloads or _is_used(left.parent)):
            raise UnsupportedError(f"such an assignment to `{text(left)}`")
        if not is_remote:
            after = self.convert(after, place.type)
        if sign and isinstance(place, p.Slot) and isinstance(after, p.Span):
            # Only the position moves, so a loop's invariant need not speak of the array.
            place = p.Cursor(place.type, after, place.variables[1])
        _, storing = self.watched(lambda: self.store(place, after))
        unfinished = {x for x in finding | giving if x.mode == "write" and not x.is_finished}
        require_any_order([unfinished, {x for x in storing if x.mode == "write"}])
        return before, after

    def _assigned(self, node: Node | None, kind: CType) -> Operand:
        if node and node.type == "initializer_list":
            return self.load(self.made(Declared("", kind, False, node)))
        return self.value(node) if node else integer(1)

    def _conditional(self, node: Node) -> Operand:
        # The grammar reads `c ? a : b = 1` as assigning to the whole, which `place` refuses.
        test = self.condition(child(node, "condition"))
        arms: list[Operand] = []

        def lowered(name: str) -> code.Body:
            return self.b.written(lambda: arms.append(self.value(child(node, name))))

        bodies = lowered("consequence"), lowered("alternative")
        kind = self._joined(*arms)
        result = None if kind == types.VOID else self.blank(kind, is_set=True)

        def finish(at: int) -> Callable[[], None]:
            def write() -> None:
                for each in bodies[at]:
                    self.b.emit(each)
                if result:
                    self.store(result, self.convert(arms[at], kind))

            return write

        self.b.when(test, finish(0), finish(1))
        return self.load(result) if result else p.Blank(kind)

    def _joined(self, one: Operand, other: Operand) -> CType:
        match one.type, other.type:
            case Number() as x, Number() as y if x != y or not self.dialect.has_typed_results:
                return common(x, y)
            case x, y if x == y:
                return x
            case Pointer(x) as first, Pointer(y) as second if x == y:
                return first if first.is_const else second
            case (Pointer() as kind, Number() | types.NULLPTR) | (
                Number() | types.NULLPTR,
                Pointer() as kind,
            ):
                return kind
            case (types.STRING, Pointer()) | (Pointer(), types.STRING):
                return types.STRING
        raise UnsupportedError(f"`?:` between `{one.type}` and `{other.type}`")

    def _cast(self, node: Node) -> Operand:
        kind, operand = self.described(child(node, "type")), child(node, "value")
        if isinstance(kind, Unseen) and text(operand).startswith(_AMBIGUOUS_STARTS):
            raise UnsupportedError(f"`({kind})`, which may not be a cast")
        if kind == types.VOID:
            self.evaluate(operand)  # Silences a warning, so it reads nothing.
            return p.Blank(kind)
        return self.cast(self.value(operand), kind)

    def _measured(self, node: Node) -> CType:
        written = node.child_by_field_name("type") or syntax.unwrapped(child(node, "value"))
        if written.type == "type_descriptor" and written.named_child_count == 1:
            is_name = written.children[0].type == "type_identifier"
            written = written.children[0] if is_name else written
        if written.type in ("identifier", "type_identifier"):
            try:
                return (
                    self.named(written).type
                    if self._is_variable(written)
                    else self.specified(written)
                )
            except UnsupportedError:
                raise refusal(node) from None
        if written.type == "type_descriptor":
            return self.described(written)
        if written.type not in ("subscript_expression", "pointer_expression", "field_expression"):
            raise refusal(node)
        kinds: list[CType] = []
        self.b.written(lambda: kinds.append(self.evaluate(written).type))
        return kinds[0]

    def _is_variable(self, name: Node) -> bool:
        found = self.unit.find(name, self.scope)
        if isinstance(found, list):
            return any(each.kind in ("variable", "field") for each in found)
        return isinstance(found, Place)


def _ends_its_struct(array: Place) -> bool:
    """gcc lets such an array run on to the end of its allocation."""
    if not isinstance(array, p.Field) or not isinstance(array.root, types.Struct):
        return False
    return array.path.partition(".")[0] == array.root.scope.fields[-1].name


def _sign(node: Node) -> str:
    written = text(node.child_by_field_name("operator") or node.children[1])
    return _SPELLED.get(written, written)


def _is_used(node: Node | None) -> bool:
    return not node or not node.parent or node.parent.type != "expression_statement"
