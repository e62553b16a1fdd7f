"""Python's expressions."""

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import NOTHING, UNKNOWN, Expr
from warehouse.graph.facts import ReferenceKind
from warehouse.graph.languages.python.annotations import AnnotationLowering
from warehouse.graph.languages.python.scopes import Names, Scope
from warehouse.graph.lowering import MOST_TEXT_CHARACTERS
from warehouse.graph.syntax import text_of

MOST_ITEMS = 40
_STR = e.library("str")
_INT = e.library("int")
_DICT = e.library("dict")
_OPERATORS = {"+": "__add__", "-": "__sub__", "*": "__mul__", "/": "__truediv__", "|": "__or__"}


def method_result(of: Expr, name: str, *arguments: Expr) -> Expr:
    return UNKNOWN if of is UNKNOWN else e.Call(e.Member(of, name), arguments)


def element_of(iterable: Expr, *, is_async: bool = False) -> Expr:
    if is_async:
        return e.TypeArgument(iterable, "AsyncIterable")
    return method_result(method_result(iterable, "__iter__"), "__next__")


def awaited(awaitable: Expr) -> Expr:
    return e.TypeArgument(awaitable, "Awaitable")


class ValueLowering(AnnotationLowering):
    def assign(self, target: Node | None, value: Expr) -> None:
        raise NotImplementedError

    def on_identifier(self, node: Node) -> Expr:
        return self.use("read", node, text_of(node))

    def on_attribute(self, node: Node, kind: ReferenceKind = "read") -> Expr:
        children = node.children
        name = text_of(children[-1])
        expr = e.Member(self.visit(children[0]), name)
        self.refer(kind, children[-1], name, expr)
        if name in self.narrowed_attributes:
            return self.scope.names.get(text_of(node), expr)
        return expr

    def on_call(self, node: Node, kind: ReferenceKind = "call") -> Expr:
        function, *_, argument_list = node.children
        callee: Expr
        if function.type == "attribute":
            children = function.children
            at, name = children[-1], text_of(children[-1])
            callee = e.Member(self.visit(children[0]), name)
        elif function.type == "identifier":
            at, name = function, text_of(function)
            callee, _ = self.look_up(name)
        else:
            return e.Call(self.visit(function), *self._arguments(argument_list))
        if name in _SPECIAL_FORMS and (form := self._special_form(name, argument_list)):
            return form
        call = e.Call(callee, *self._arguments(argument_list))
        self.refer(kind, at, name, call)
        return call

    def _arguments(self, node: Node) -> tuple[tuple[Expr, ...], tuple[tuple[str, Expr], ...]]:
        if node.type != "argument_list":
            return (self.visit(node),), ()
        arguments, keywords = [], []
        for child in node.named_children:
            kind = child.type
            if kind == "keyword_argument":
                children = child.children
                keywords.append((text_of(children[0]), self.visit(children[-1])))
            elif kind != "comment":
                arguments.append(self.visit(child))
        return tuple(arguments), tuple(keywords)

    def _special_form(self, name: str, argument_list: Node) -> Expr | None:
        """Calls that a type checker reads as syntax."""
        arguments = [child for child in argument_list.named_children if child.type != "comment"]
        match name, arguments:
            case "super", _ if self.scope.class_key:
                return e.Super(self.scope.class_key)
            case "type", [value]:
                return e.TypeOf(self.visit(value))
            case "cast", [wanted, value] if value.type != "keyword_argument":
                self.visit(value)
                return self.annotation(wanted)
            case "NewType", [_, base]:
                return e.TypeOf(self.annotation(base))
            case "TypeVar", [title, *rest] if title.type == "string":
                limits = [
                    self.annotation(each.children[-1] if each.type == "keyword_argument" else each)
                    for each in rest
                    if each.type != "keyword_argument" or text_of(each).startswith("bound")
                ]
                bound = e.either(limits) if limits else UNKNOWN
                return e.TypeOf(e.TypeParameter(text_of(title).strip("'\""), bound))
            case "getattr", [value, attribute, *rest] if attribute.type == "string":
                if type(text := self.on_string(attribute)) is e.Text:
                    member = e.Member(self.visit(value), text.value)
                    self.refer("read", attribute, text.value, member)
                    return e.either([member, *map(self.visit, rest)])
        return None

    def on_list_splat(self, node: Node) -> Expr:
        return e.Spread(self.visit(node.named_child(0)))

    on_dictionary_splat = on_list_splat

    def on_subscript(self, node: Node) -> Expr:
        value, index, *rest = node.named_children
        of, key = self.visit(value), self.visit(index)
        self.visit_all(rest)
        if index.type == "slice":
            return of
        if type(key) is e.Text and text_of(value).endswith("environ"):
            # The one subscript that matters as a use: it reads an environment variable.
            self.refer("call", index, "__getitem__", e.Call(e.Member(of, "__getitem__"), (key,)))
        position = text_of(index) if index.type == "integer" else ""
        return e.Special(position if position.isdecimal() else "", (of, key))

    def on_string(self, node: Node) -> Expr:
        children = node.children
        if node.end_byte - node.start_byte > MOST_TEXT_CHARACTERS:
            self.visit_all(child for child in children if child.type == "interpolation")
            return _STR
        if len(children) == 3 and children[1].type == "string_content":
            return e.Text(text_of(children[1]))
        parts = tuple(
            self.visit(child) if child.type == "interpolation" else e.Text(text_of(child))
            for child in children[1:-1]
        )
        return e.Concat(parts) if parts else e.Text("")

    def on_interpolation(self, node: Node) -> Expr:
        value, *rest = node.named_children or [node]
        self.visit_all(rest)
        return UNKNOWN if value is node else self.visit(value)

    def on_concatenated_string(self, node: Node) -> Expr:
        parts = tuple(self.visit(child) for child in node.named_children if child.type == "string")
        return e.Concat(parts) if node.end_byte - node.start_byte <= MOST_TEXT_CHARACTERS else _STR

    def on_integer(self, node: Node) -> Expr:
        return _INT

    def on_none(self, node: Node) -> Expr:
        return NOTHING

    def on_parenthesized_expression(self, node: Node) -> Expr:
        values = [self.visit(child) for child in node.named_children if child.type != "comment"]
        return values[0] if values else UNKNOWN

    def on_list(self, node: Node) -> Expr:
        return e.Items(node.type, self._items(node))

    on_set = on_list

    def on_tuple(self, node: Node) -> Expr:
        items = self._items(node)
        fixed = len(items) < MOST_ITEMS and not any(type(item) is e.Spread for item in items)
        return e.Tuple(items) if fixed else e.Items("tuple", items)

    on_expression_list = on_tuple

    def _items(self, node: Node) -> tuple[Expr, ...]:
        items = [self.visit(child) for child in node.named_children if child.type != "comment"]
        return tuple(items) if len(items) < MOST_ITEMS else (*items[: MOST_ITEMS - 1], UNKNOWN)

    def on_dictionary(self, node: Node) -> Expr:
        values = [self.visit(child) for child in node.named_children if child.type != "comment"]
        if not values or any(type(value) is e.Text for value in values):
            return _DICT  # Likely a record, whose values have nothing in common.
        return e.library("dict", UNKNOWN, e.either(values))

    def on_pair(self, node: Node) -> Expr:
        children = node.children
        self.visit(children[0])
        return self.visit(children[-1])

    def on_binary_operator(self, node: Node) -> Expr:
        children = node.children
        left, right, operator = self.visit(children[0]), self.visit(children[-1]), children[1].type
        if operator == "+" and (type(left) in (e.Text, e.Concat) or type(right) is e.Text):
            return e.Concat((left, right))
        if operator == "%" and type(left) is e.Text:
            return e.Text(left.value.replace("%s", "{}").replace("%d", "{}"))
        return method_result(left, _OPERATORS[operator]) if operator in _OPERATORS else UNKNOWN

    def on_boolean_operator(self, node: Node) -> Expr:
        children = node.children
        left, is_and = self.visit(children[0]), children[1].type == "and"
        right = self._under(self.narrowing(children[0], is_and), children[-1])
        return right if is_and else e.either((left, right))

    def on_conditional_expression(self, node: Node) -> Expr:
        parts = [child for child in node.named_children if child.type != "comment"]
        if len(parts) != 3:
            self.visit_all(parts)
            return UNKNOWN
        then, condition, otherwise = parts
        self.visit(condition)
        first = self._under(self.narrowing(condition, True), then)
        return e.either((first, self._under(self.narrowing(condition, False), otherwise)))

    def on_await(self, node: Node) -> Expr:
        return awaited(self.visit(node.named_child(0))) if node.named_child_count else UNKNOWN

    def on_yield(self, node: Node) -> None:
        value = self.visit(node.named_child(0)) if node.named_child_count else NOTHING
        delegates = any(child.type == "from" for child in node.children)
        self.scope.yields.append(element_of(value) if delegates else value)

    def on_named_expression(self, node: Node) -> Expr:
        value = self.visit(node.child_by_field_name("value"))
        self.assign(node.child_by_field_name("name"), value)
        return value

    def on_list_comprehension(self, node: Node) -> Expr:
        outer = self.scope
        self.scope = inner = Scope("function", outer.key, outer)
        inner.runs_later = outer.runs_later
        if outer.kind == "class":  # Its first iterable is evaluated in the class's body.
            inner.names, inner.symbols = dict(outer.names), set(outer.names)
        for clause in node.named_children:
            if clause.type == "for_in_clause":
                iterable = self.visit(clause.child_by_field_name("right"))
                element = element_of(iterable, is_async=clause.children[0].type == "async")
                self.assign(clause.child_by_field_name("left"), element)
            elif clause.type == "if_clause":
                self.visit(clause.children[-1])
                inner.names |= self.narrowing(clause.children[-1], True)
        element = self.visit(node.child_by_field_name("body"))
        self.scope = outer
        if node.type == "dictionary_comprehension":
            return e.library("dict", UNKNOWN, element)
        return e.library("Iterator" if node.type == "generator_expression" else "list", element)

    on_set_comprehension = on_list_comprehension
    on_dictionary_comprehension = on_list_comprehension
    on_generator_expression = on_list_comprehension

    def narrowing(self, condition: Node | None, holds: bool) -> Names:
        """What names hold where `condition`, already visited, is known to be true or false."""
        if condition is None or b"isinstance" not in (condition.text or b""):
            return {}
        children = condition.children
        match condition.type:
            case "not_operator":
                return self.narrowing(children[-1], not holds)
            case "parenthesized_expression":
                return self.narrowing(condition.named_child(0), holds)
            case "boolean_operator" if (children[1].type == "and") == holds:
                return self.narrowing(children[0], holds) | self.narrowing(children[-1], holds)
            case "call" if children[0].text == b"isinstance":
                return self._instance_test(children[-1].named_children, holds)
        return {}

    def _instance_test(self, arguments: list[Node], holds: bool) -> Names:
        if len(arguments) != 2 or arguments[0].type not in ("identifier", "attribute"):
            return {}
        recorded, name = len(self.references), text_of(arguments[0])
        if self.scope.kind != "function":
            return {}
        narrowed = e.Narrowed(self.visit(arguments[0]), self.annotation(arguments[1]), holds)
        del self.references[recorded:]
        if "." in name:
            self.narrowed_attributes.add(name.rpartition(".")[2])
        return {name: self.keep(name, narrowed)}

    def _under(self, narrowed: Names, node: Node) -> Expr:
        if not narrowed:
            return self.visit(node)
        before = self.scope.names
        self.scope.names = during = before | narrowed
        value = self.visit(node)
        self.scope.names = before | {n: x for n, x in during.items() if n not in narrowed}
        return value


_SPECIAL_FORMS = {"super", "type", "cast", "NewType", "TypeVar", "getattr"}
