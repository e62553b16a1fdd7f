"""Calls, `new`, decorators and JSX elements, and the callbacks handed to them."""

import re

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import UNKNOWN, Expr
from warehouse.graph.facts import ReferenceKind
from warehouse.graph.languages.script.scopes import FUNCTIONS, Hint, Title
from warehouse.graph.languages.script.values import ValueLowering
from warehouse.graph.languages.script.vocabulary import IS_MODULE
from warehouse.graph.syntax import first_part, parts, text_of

MOST_TITLE_CHARACTERS = 120
_SOME_FUNCTION = e.Signature((), UNKNOWN)
_MAY_HOLD_FUNCTION = re.compile(rb"=>|\)\s*[{:]")
_HOLDERS = {"object", "array", "ternary_expression", "parenthesized_expression"}
_TEST = re.compile(
    r"(it|test|specify|describe|suite)"
    r"(?:\.(?:only|skip|todo|each|for|concurrent|serial|fails|failing|skipIf|runIf))*(?:[(`<]|$)"
)
_SUITES = {"describe", "suite"}


class InvocationLowering(ValueLowering):
    def on_call_expression(self, node: Node, kind: ReferenceKind = "call") -> Expr:
        field, wanted = node.child_by_field_name, self.hint_for(node).expected
        function, listed = field("function") or field("constructor"), field("arguments")
        if function is None:
            return UNKNOWN
        nodes = [listed] if listed and listed.type == "template_string" else parts(listed)
        if function.type in ("import", "identifier") and (loaded := self._load(function, nodes)):
            return loaded
        callee, at = self._callee(function)
        types = self.type_arguments(field("type_arguments"))
        applied = e.Special("apply", (callee, *types)) if types else callee
        arguments = self._arguments(applied, nodes, function, at, wanted)
        if at:
            self.refer(kind, at, text_of(at), e.Call(callee, arguments))
            self._borrowed(callee, function)
        elif function.type == "subscript_expression":
            index = function.child_by_field_name("index")
            name = callee.name if type(callee) is e.Member else self.symbol_key(index)
            if name:
                self.refer(kind, index or function, name, e.Call(callee, arguments))
        return self.library_call(e.Call(applied, arguments), node)

    on_new_expression = on_call_expression

    def library_call(self, call: e.Call, node: Node) -> Expr:
        raise NotImplementedError

    def _load(self, function: Node, arguments: list[Node]) -> Expr | None:
        """`import("x")` and `require("x")`."""
        is_import = function.type == "import"
        if not (is_import or function.text == b"require") or not arguments:
            return None
        if arguments[0].type != "string":
            return None
        module = self.imported(arguments[0])
        if not is_import:
            return e.Special("require", (module,))
        in_type = self.is_typed and _is_in_type(function)
        return module if in_type else e.library("Promise", module)

    def imported(self, specifier: Node) -> e.Import:
        module = e.Import(text_of(specifier)[1:-1])
        self.refer("import", specifier, module.specifier, module)
        self.bindings[IS_MODULE] = UNKNOWN
        return module

    def _callee(self, node: Node) -> tuple[Expr, Node | None]:
        """What is called, and the name that it is called by."""
        match node.type:
            case "identifier":
                return self.look_up(text_of(node)), node
            case "member_expression":
                children = node.children
                return e.Member(self.receiver(children[0]), text_of(children[-1])), children[-1]
            case "super":
                return e.Member(self.on_this(node), "constructor"), node
            case "non_null_expression" | "parenthesized_expression" if inner := first_part(node):
                return self._callee(inner)
            case "await_expression" if inner := first_part(node):
                return self._callee(inner)  # The grammar's reading of `await f<T>()`.
        return self.receiver(node), None

    def _borrowed(self, callee: Expr, function: Node) -> None:
        """`f.call(x)` and `f.apply(x)` call `f`."""
        if type(callee) is e.Member and callee.name in ("call", "apply"):
            borrowed = function.children[0]
            at = borrowed.children[-1] if borrowed.type == "member_expression" else borrowed
            if at.type.endswith("identifier") and callee.of is not UNKNOWN:
                self.refer("call", at, text_of(at), e.Call(callee.of, (e.Spread(UNKNOWN),)))

    def _arguments(
        self, callee: Expr, nodes: list[Node], function: Node, at: Node | None, wanted: Expr
    ) -> tuple[Expr, ...]:
        waiting = [position for position, node in enumerate(nodes) if self._needs_context(node)]
        arguments = [
            (_SOME_FUNCTION if node.type in FUNCTIONS else UNKNOWN)
            if position in waiting
            else self.visit(node)
            for position, node in enumerate(nodes)
        ]
        # Each callback is typed by the other arguments, the callbacks before it among them.
        for position in waiting:
            node, call = nodes[position], e.Call(callee, tuple(arguments))
            expected: Expr = e.Expected(call, position)
            if wanted is not UNKNOWN:
                expected = e.Special("expected", (expected, wanted))
            expected = self.keep("expected", expected)
            if node.type in FUNCTIONS and (label := self._label(nodes[0])) is not None:
                arguments[position] = self._named_callback(node, expected, function, at, label)
            else:
                arguments[position] = self.visit_with(node, Hint(expected))
        return tuple(arguments)

    def _needs_context(self, node: Node) -> bool:
        if node.type in _HOLDERS:
            return bool(_MAY_HOLD_FUNCTION.search(self.source, node.start_byte, node.end_byte))
        return node.type in FUNCTIONS

    def _label(self, first_argument: Node) -> str | None:
        """What stands between the brackets of a callback's name. None if it gets no name."""
        if first_argument.type in ("string", "template_string"):
            return '"{}"'.format(" ".join(text_of(first_argument)[1:-1].split()))
        return "" if self.scope.frame is self.module.frame else None

    def _named_callback(
        self, node: Node, expected: Expr, function: Node, at: Node | None, label: str
    ) -> Expr:
        """Handlers and tests become symbols, named like `get("/users")`."""
        head = self.source[function.start_byte : min(function.end_byte, function.start_byte + 60)]
        test = _TEST.match(head.decode(errors="ignore"))
        called = test[1] if test else text_of(at) if at else ""
        title = Title(f"{called}({label[:MOST_TITLE_CHARACTERS]})", node, node, self.owner)
        if own_name := node.child_by_field_name("name"):
            title = title if test else title._replace(name=text_of(own_name), at=own_name)
        defined = self.visit_with(node, Hint(expected, title))
        self.refer("read", node, title.name, defined)
        if test and called not in _SUITES and (definition := self.definition_of(defined)):
            definition.flags = ("test",)
        return defined

    def on_decorator(self, node: Node) -> Expr:
        applied = first_part(node)
        if applied is None:
            return UNKNOWN
        if applied.type == "call_expression":
            return self.on_call_expression(applied, "decorator")
        callee, at = self._callee(applied)
        if at:
            self.refer("decorator", at, text_of(at), e.Call(callee))
        return callee

    def on_jsx_opening_element(self, node: Node) -> None:
        name, *attributes = parts(node) or [node]
        props: Expr = UNKNOWN
        if name.type == "member_expression" or (
            name.type == "identifier" and not text_of(name)[:1].islower()
        ):
            component, at = self._callee(name)
            call = e.Call(component, (UNKNOWN,))
            self.refer("call", at or name, text_of(at or name), call)
            props = e.Expected(call, 0)
        for attribute in attributes:
            value = attribute.children[-1] if attribute.type == "jsx_attribute" else attribute
            takes_type = props is not UNKNOWN and value is not attribute
            expected = e.Member(props, text_of(attribute.children[0])) if takes_type else UNKNOWN
            self.visit_with(value, Hint(expected))

    on_jsx_self_closing_element = on_jsx_opening_element

    def on_jsx_closing_element(self, node: Node) -> None:
        """It repeats the opening tag's name, which is no second use."""


def _is_in_type(keyword: Node) -> bool:
    """Whether `import("x")` stands in an annotation, where it is the module and no promise."""
    node = keyword.parent
    while node and node.type in ("call_expression", "member_expression"):
        node = node.parent
    return node is not None and "type" in node.type
