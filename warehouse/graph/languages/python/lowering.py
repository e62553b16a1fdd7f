"""Python's functions and classes."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace
from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import NOTHING, UNKNOWN, Expr
from warehouse.graph.facts import Definition
from warehouse.graph.languages.python.annotations import generic_parts, last_name
from warehouse.graph.languages.python.scopes import Scope
from warehouse.graph.languages.python.statements import StatementLowering
from warehouse.graph.syntax import summary, text_of

_IMPLICIT_CLASS_METHODS = {"__new__", "__init_subclass__", "__class_getitem__"}
_CONTEXT_MANAGERS = {"contextmanager": "Iterable", "asynccontextmanager": "AsyncIterable"}
_ACCESSORS = {"setter", "deleter"}


class PythonLowering(StatementLowering):
    def end(self) -> None:
        self.bindings |= self.module.names

    def doc_of(self, node: Node, whole: Node) -> str:
        body = node.child_by_field_name("body")
        first = body.named_child(0) if body and body.named_child_count else None
        if first and first.type == "expression_statement":
            first = first.named_child(0)
        if first and first.type == "string" and first.named_child_count == 3:
            return summary(text_of(first.named_children[1]))
        return ""

    def on_decorated_definition(self, node: Node) -> None:
        definition = node.child_by_field_name("definition")
        if definition and definition.type == "class_definition":
            self.on_class_definition(definition, node)
        elif definition:
            self.on_function_definition(definition, node)

    def _decorate(self, definition: Definition, whole: Node | None) -> None:
        decorators = []
        for node in _decorator_nodes(whole):
            if node.type == "call":
                decorators.append(self.on_call(node, "decorator"))
            elif node.type in ("identifier", "attribute"):
                name = last_name(node)
                is_bare = node.type == "identifier"
                named = (
                    self.look_up(name)[0] if is_bare else e.Member(self.visit(node.child(0)), name)
                )
                self.refer("decorator", node, name, e.Call(named))
                decorators.append(named)
            else:
                self.visit(node)
        definition.decorators = tuple(decorators)

    def on_class_definition(self, node: Node, whole: Node | None = None) -> None:
        at = node.child_by_field_name("name")
        if at is None:
            return
        outer, owner = self.scope, self.owner
        definition = self.define(text_of(at), "class", node, at, outer.key, whole)
        self.owner = definition.key
        self._decorate(definition, whole)
        self.scope = self._type_parameters(node, definition)
        bases = self._inherit(definition, node.child_by_field_name("superclasses"))
        self.scope = body = Scope("class", definition.key, self.scope)
        self.visit(node.child_by_field_name("body"))
        for name, expr in body.names.items():
            self.bind_member(definition.key, name, expr)
            variable = self.variables.get((definition.key, name))
            if variable and name[0] != "_" and any(b.endswith(("Enum", "Flag")) for b in bases):
                variable.value = e.Instance(e.Defined(definition.key))
        self.scope, self.owner = outer, owner
        self.bind_symbol(definition.name, e.Defined(definition.key))

    def _inherit(self, definition: Definition, superclasses: Node | None) -> list[str]:
        """Fill in bases and type parameters. Returns the bases' last names."""
        names, bases = [], []
        mentioned: list[Expr] = []
        for node in superclasses.named_children if superclasses else ():
            if node.type in ("keyword_argument", "comment"):
                self.visit(node.children[-1] if node.children else None)
                continue
            name = last_name(generic_parts(node)[0] if node.type == "subscript" else node)
            base = self.annotation(node, "inherit")
            names.append(name)
            arguments = base.arguments if type(base) is e.Instance else ()
            if name in ("Generic", "Protocol"):  # They fix the order of the type parameters.
                mentioned[:0] = arguments
                definition.kind = "interface" if name == "Protocol" else definition.kind
            elif name not in ("object", "ABC"):
                mentioned += arguments
                bases.append(base)
        definition.bases = tuple(bases)
        definition.type_parameters += tuple(mentioned)
        return names

    def _type_parameters(self, node: Node, definition: Definition) -> Scope:
        """The scope that `[T: Bound]` opens, or the current one."""
        listed = node.child_by_field_name("type_parameters")
        if listed is None:
            return self.scope
        scope = Scope("function", self.scope.key, self.scope)
        for each in listed.named_children:
            inner = each.named_child(0) if each.named_child_count else each
            bounded = inner is not None and inner.type == "constrained_type"
            bound = self.annotation(inner.named_children[-1]) if inner and bounded else UNKNOWN
            parameter = e.TypeParameter(text_of(each).partition(":")[0].strip("* "), bound)
            scope.names[parameter.name] = e.TypeOf(parameter)
            definition.type_parameters += (parameter,)
        return scope

    def on_function_definition(self, node: Node, whole: Node | None = None) -> None:
        at = node.child_by_field_name("name")
        if at is None:
            return
        name, outer, owner = text_of(at), self.scope, self.owner
        marks = [last_name(each) for each in _decorator_nodes(whole)]
        overloads = self._take_overloads(name)
        kind = "function" if outer.kind != "class" else "method"
        if kind == "method" and any(mark.lower().endswith("property") for mark in marks):
            kind = "property"
        definition = self.define(name, kind, node, at, outer.key, whole)
        self.owner = definition.key
        self._decorate(definition, whole)
        self.scope = self._type_parameters(node, definition)
        body = Scope("function", definition.key, self.scope)
        parameters = self._parameters(node.child_by_field_name("parameters"), body)
        if outer.kind == "class":
            parameters = self._take_receiver(name, marks, parameters, body)
        return_type = node.child_by_field_name("return_type")
        declared = self.annotation(return_type) if return_type else None
        self.scope, self.owner = outer, owner

        function = _Function(definition, node, marks, parameters, overloads)
        function.returns(UNKNOWN if declared is None else declared)
        if "overload" in marks:
            definition.flags = ("overload",)
        else:
            self.later(partial(self._function_body, function, body, declared is None))
        if _ACCESSORS.isdisjoint(marks):
            self.bind_symbol(name, e.Defined(definition.key))

    def _take_overloads(self, name: str) -> tuple[e.Signature, ...]:
        """Fold the `@overload`s just above into the definition that follows them."""
        previous = self.scope.names.get(name)
        if (
            type(previous) is not e.Defined
            or "overload" not in self.definitions[previous.key].flags
        ):
            return ()
        return self.forget(previous.key).signatures

    def _parameters(self, node: Node | None, body: Scope) -> tuple[e.Parameter, ...]:
        parameters = []
        for child in node.named_children if node else ():
            kind, target = child.type, child
            annotated: Expr = UNKNOWN
            if kind.endswith("_parameter"):
                target = child.children[0]
                annotated = self.annotation(child.child_by_field_name("type"))
                self.visit(child.child_by_field_name("value"))
            if target.type not in ("identifier", "list_splat_pattern", "dictionary_splat_pattern"):
                continue
            spelled = text_of(target)
            name, stars = spelled.lstrip("* "), spelled.count("*")
            parameters.append(e.Parameter(name, annotated, "default" in kind, stars > 0))
            if stars:
                held = (annotated,) if stars == 1 else (UNKNOWN, annotated)
                annotated = e.library("tuple" if stars == 1 else "dict", *held)
            body.names[name] = self.keep(name, annotated)
            if annotated is not UNKNOWN:
                body.declared[name] = body.names[name]
        return tuple(parameters)

    def _take_receiver(
        self, name: str, marks: list[str], parameters: tuple[e.Parameter, ...], body: Scope
    ) -> tuple[e.Parameter, ...]:
        body.receiver = ""
        if "staticmethod" in marks or not parameters or parameters[0].variadic:
            return parameters
        this, first = e.This(body.class_key), parameters[0]
        on_class = (
            "classmethod" in marks or "classproperty" in marks or name in _IMPLICIT_CLASS_METHODS
        )
        body.receiver = first.name
        body.names[first.name] = e.TypeOf(this) if on_class else this
        body.declared.pop(first.name, None)
        return parameters[1:]

    def _function_body(self, function: "_Function", body: Scope, infer: bool) -> None:
        self.scope, self.owner = body, body.key
        self.visit(function.node.child_by_field_name("body"))
        if infer and body.yields:
            iterator = "AsyncIterable" if function.is_async else "Iterator"
            function.returns(e.library(iterator, e.either(body.yields)))
        elif infer:
            function.returns(self.keep("return", e.either(body.returns)))
        self.reset()

    def on_lambda(self, node: Node) -> Expr:
        outer = self.scope
        body = Scope("function", outer.key, outer)
        parameters = self._parameters(node.child_by_field_name("parameters"), body)
        self.scope = body
        returns = self.visit(node.child_by_field_name("body"))
        self.scope = outer
        return e.Signature(parameters, returns)


class _Function:
    """A function whose return type may be learnt only from its body."""

    def __init__(
        self,
        definition: Definition,
        node: Node,
        marks: Sequence[str],
        parameters: tuple[e.Parameter, ...],
        overloads: tuple[e.Signature, ...],
    ) -> None:
        self.definition = definition
        self.node = node
        self.marks = marks
        self.signature = e.Signature(parameters, NOTHING)
        self.overloads = overloads
        self.is_async = node.children[0].type == "async"

    def returns(self, result: Expr) -> None:
        manager = next((_CONTEXT_MANAGERS[m] for m in self.marks if m in _CONTEXT_MANAGERS), None)
        if manager:
            result = e.library("ContextManager", e.TypeArgument(result, manager))
        elif self.is_async and b"yield" not in (self.node.text or b""):
            result = e.library("Awaitable", result)
        own = (replace(self.signature, returns=result),)
        is_overload = "overload" in self.marks
        self.definition.signatures = self.overloads + own if is_overload else self.overloads or own
        if self.definition.kind == "property":
            self.definition.value = result


def _decorator_nodes(whole: Node | None) -> list[Node]:
    children = whole.named_children if whole else ()
    return [each.named_children[0] for each in children if each.type == "decorator"]
