"""What a test reveals about a variable or a path such as `this.value`."""

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import UNKNOWN, Expr
from warehouse.graph.languages.script.jsdoc import CommentLowering
from warehouse.graph.languages.script.scopes import NO_HINT, Hint, Scope
from warehouse.graph.languages.script.vocabulary import result_of
from warehouse.graph.syntax import first_part, parts, text_of

Narrowings = dict[str, Expr]

_EQUALITY = {"===": True, "==": True, "!==": False, "!=": False}


class NarrowingLowering(CommentLowering):
    def begin(self, root: Node) -> None:
        self.narrowed_properties: set[str] = set()

    def narrow(self, narrowings: Narrowings) -> None:
        """Applies until the caller restores its scope."""
        if narrowings:
            self.scope = Scope(self.scope)
            self.scope.is_narrowing, self.scope.names = True, narrowings

    def visit_under(self, narrowings: Narrowings, node: Node | None, hint: Hint = NO_HINT) -> Expr:
        outer = self.scope
        self.narrow(narrowings)
        value = self.visit_with(node, hint)
        self.scope = outer
        return value

    def forget_narrowing(self, path: str) -> None:
        scope: Scope | None = self.scope
        while scope and scope.frame is self.scope.frame:
            if scope.is_narrowing:
                scope.names.pop(path, None)
            scope = scope.outer

    def narrowing(self, condition: Node | None, holds: bool, depth: int = 0) -> Narrowings:
        """What is known where `condition` is true, or false. Records no references."""
        if condition is None or depth > 6:
            return {}
        match condition.type:
            case "parenthesized_expression":
                return self.narrowing(first_part(condition), holds, depth)
            case "unary_expression" if condition.children[0].type == "!":
                return self.narrowing(condition.children[-1], not holds, depth)
            case "call_expression":
                return self._guard(condition, holds)
            case "binary_expression":
                return self._binary_test(condition, holds, depth)
        return {}

    def _binary_test(self, condition: Node, holds: bool, depth: int) -> Narrowings:
        left, operator, *_, right = condition.children
        match operator.type:
            case "&&" | "||" as joiner if (joiner == "&&") == holds:
                first = self.narrowing(left, holds, depth + 1)
                return first | self.narrowing(right, holds, depth + 1)
            case "&&" | "||":  # One side decided, so only what both speak of is known.
                one, other = (self.narrowing(side, holds, depth + 1) for side in (left, right))
                return {x: self.keep(x, e.either((one[x], other[x]))) for x in one if x in other}
            case "instanceof" if (subject := self.path(left)) and (tested := self.path(right)):
                return self._narrowed(left, e.Narrowed(subject, result_of(tested), holds))
            case "in" if left.type == "string":
                return self._filtered("has", right, holds, _literal(left))
            case equality if equality in _EQUALITY:
                return self.equality(left, [right], _EQUALITY[equality] == holds)
        return {}

    def equality(self, tested: Node, values: list[Node], holds: bool) -> Narrowings:
        """`typeof x` or `x.kind` is one of `values`, or is none of them."""
        if not all(each.type in ("string", "member_expression") for each in values):
            return {}
        options = e.either(self.path(each) or _literal(each) for each in values)
        children = tested.children
        if tested.type == "unary_expression" and children[0].type == "typeof":
            return self._filtered("typeof", children[-1], holds, options)
        if tested.type == "member_expression":
            tag = e.Text(text_of(children[-1]))
            return self._filtered("tagged", children[0], holds, tag, options)
        return {}

    def _guard(self, call: Node, holds: bool) -> Narrowings:
        """Any call may be to a function that returns `x is T`."""
        function = call.child_by_field_name("function")
        arguments = parts(call.child_by_field_name("arguments"))
        if not (self.is_typed and function and (guard := self.path(function))):
            return {}
        if arguments:
            return self._filtered("guarded", arguments[0], holds, guard)
        if function.type == "member_expression":
            return self._filtered("guarded", function.children[0], holds, guard)
        return {}

    def _filtered(self, test: str, node: Node, holds: bool, *operands: Expr) -> Narrowings:
        subject = self.path(node)
        if subject is None or (subject is UNKNOWN and test != "guarded"):
            return {}
        return self._narrowed(
            node, e.Special(test if holds else f"not {test}", (subject, *operands))
        )

    def _narrowed(self, node: Node, value: Expr) -> Narrowings:
        path = text_of(node).replace("?.", ".")
        if "." in path:
            self.narrowed_properties.add(path.rpartition(".")[2])
        return {path: self.keep(path, value)}

    def path(self, node: Node) -> Expr | None:
        """The value of `a.b.c`. None for anything else."""
        if node.type == "identifier":
            return self.look_up(text_of(node))
        if node.type == "this":
            return self.find("this") or UNKNOWN
        if node.type == "member_expression" and (owner := self.path(node.children[0])):
            return self.property_at(node, e.Member(owner, text_of(node.children[-1])))
        return None

    def property_at(self, node: Node, member: e.Member) -> Expr:
        if member.name in self.narrowed_properties and node.end_byte - node.start_byte < 100:
            return self.find(text_of(node).replace("?.", ".")) or member
        return member


def _literal(node: Node) -> Expr:
    return e.Text(text_of(node)[1:-1]) if node.type == "string" else UNKNOWN
