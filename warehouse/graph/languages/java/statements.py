"""Java's statements and local variables."""

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import UNKNOWN, Expr
from warehouse.graph.languages.blocks import BlockLowering
from warehouse.graph.languages.java.types import child_of_type, with_dimensions
from warehouse.graph.languages.java.values import ValueLowering, common
from warehouse.graph.syntax import first_part, parts, text_of


class StatementLowering(ValueLowering):
    on_block = on_for_statement = on_catch_clause = BlockLowering.block
    on_try_with_resources_statement = on_switch_block = BlockLowering.block

    def reset(self) -> None:
        super().reset()
        self._subject: Expr = UNKNOWN  # Of the innermost switch.
        self._yielded: list[Expr] = []

    def _skip_label(self, node: Node) -> None:
        self.visit_all(node.named_children[1:])

    on_labeled_statement = on_break_statement = on_continue_statement = _skip_label

    def on_local_variable_declaration(self, node: Node) -> None:
        declared = self._unless_var(node)
        for declarator in node.children_by_field_name("declarator"):
            self._variable(declarator, declared)

    def on_resource(self, node: Node) -> None:
        if node.child_by_field_name("name"):
            self._variable(node, self._unless_var(node))
        else:
            self.visit_all(node.named_children)

    def _unless_var(self, node: Node) -> Expr | None:
        declared = node.child_by_field_name("type")
        return None if declared and text_of(declared) == "var" else self.instance(declared)

    def _variable(self, declarator: Node, declared: Expr | None) -> None:
        name = text_of(declarator.child_by_field_name("name") or declarator)
        if declared is None:
            self.declare(name, self.field(declarator, "value"))
        else:
            self.declare(name, self.initialized(declarator, declared))

    def initialized(self, declarator: Node, element: Expr, keeps_text: bool = True) -> Expr:
        """What a variable holds: its type, or the text of a string if that may be known."""
        declared = with_dimensions(element, declarator)
        initializer = declarator.child_by_field_name("value")
        value = self.expression(initializer, lambda: declared)
        is_string = declared == e.Instance(e.Name("String", self.within))
        may_be_text = isinstance(value, e.Text | e.Concat | e.Special | e.Member)
        return e.Assigned(declared, value) if keeps_text and is_string and may_be_text else declared

    def on_enhanced_for_statement(self, node: Node) -> None:
        declared, iterated = self._unless_var(node), self.field(node, "value")
        with self.scope():
            held = declared or e.Special("element", (iterated,))
            name = text_of(node.child_by_field_name("name") or node.children[0])
            self.declare(name, with_dimensions(held, node))
            self.field(node, "body")

    def on_catch_formal_parameter(self, node: Node) -> None:
        caught = [self.instance(each) for each in parts(child_of_type(node, "catch_type"))]
        if at := node.child_by_field_name("name"):
            self.declare(text_of(at), common(caught))

    def on_switch_expression(self, node: Node) -> Expr:
        subject = self.field(node, "condition")
        outer = self._subject, self._yielded
        self._subject, self._yielded = subject, []
        self.field(node, "body")
        result = common(self._yielded) if self._yielded else UNKNOWN
        self._subject, self._yielded = outer
        return result

    def on_switch_label(self, node: Node) -> None:
        for label in parts(node):
            if label.type != "identifier":
                self.visit(label)
            elif not self.local(name := text_of(label)):
                constant = e.Special("case", (self._subject, e.Name(name, self.within)))
                self.refer("read", label, name, constant)

    def on_switch_rule(self, node: Node) -> None:
        with self.scope():
            for each in parts(node):
                if each.type == "expression_statement":
                    self.on_yield_statement(each)
                else:
                    self.visit(each)

    def on_yield_statement(self, node: Node) -> None:
        self._yielded.append(self.visit(first_part(node)))
