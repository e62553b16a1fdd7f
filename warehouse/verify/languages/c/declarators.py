"""Reads types: specifiers, declarators, parameters and the fields of structs."""

from dataclasses import replace
from typing import NamedTuple

from tree_sitter import Node

from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.languages.c import syntax, types
from warehouse.verify.languages.c.frames import Frame
from warehouse.verify.languages.c.places import Place
from warehouse.verify.languages.c.scopes import Entry, Scope
from warehouse.verify.languages.c.syntax import child, refusal, text
from warehouse.verify.languages.c.types import (
    ArrayOf,
    CType,
    Number,
    Pointer,
    Reference,
    Struct,
    Unseen,
    Vector,
)

_CONSTANT = {"const", "constexpr"}
_HARMLESS = {
    *("static", "extern", "inline", "__inline", "__inline__", "register", "explicit", "mutable"),
    *("restrict", "__restrict", "__restrict__", "virtual", "typedef"),
}
_FUNCTION_QUALIFIERS = {"const", "noexcept", "override", "final"}
_PARAMETERS = ("parameter_declaration", "optional_parameter_declaration")
_TAGGED = ("struct_specifier", "class_specifier", "union_specifier", "enum_specifier")
_PLAIN_TYPES: dict[str, CType] = {**types.NUMBERS, **types.STANDARD_TYPEDEFS, "void": types.VOID}


class Declared(NamedTuple):
    name: str
    type: CType
    is_const: bool
    initial: Node | None = None  # Or a parameter's default.


class Signature(NamedTuple):
    result: CType
    params: list[Declared]
    is_variadic: bool


class Declarators(Frame):
    def declared(self, node: Node, declarator: Node | None, until: Node | None = None) -> Declared:
        """What one declarator of a declaration declares, or with `until` a function's result."""
        specifier = node.child_by_field_name("type")
        kind = self.specified(specifier) if specifier else types.VOID
        is_const, initial = _is_const(node), node.child_by_field_name("default_value")
        if node.type == "field_declaration" and declarator:
            follower = declarator.next_named_sibling
            is_value = follower in node.children_by_field_name("default_value")
            initial = follower if is_value else None
        while declarator and declarator != until and declarator.type not in syntax.NAMES:
            match declarator.type.removeprefix("abstract_"):
                case "init_declarator":
                    initial = child(declarator, "value")
                case "pointer_declarator":
                    kind, is_const = Pointer(kind, is_const), _is_const(declarator)
                case "reference_declarator" if declarator.children[0].type == "&":
                    kind, is_const = Reference(kind, is_const), False
                case "array_declarator" if not _is_const(declarator):
                    size = declarator.child_by_field_name("size")
                    kind = ArrayOf(kind, self.constant(size) if size else None)
                case "function_declarator" if declarator != syntax.function_declarator(declarator):
                    kind = Unseen(f"{kind} {syntax.words(child(declarator, 'parameters'))}")
                case "parenthesized_declarator":
                    syntax.only(declarator)
                case _:
                    raise refusal(declarator)
            declarator = syntax.inner_declarator(declarator)
        is_const |= any(text(each) == "constexpr" for each in node.children)
        return Declared(text(declarator) if declarator else "", kind, is_const, initial)

    def described(self, node: Node) -> CType:
        if node.type != "type_descriptor":
            return self.specified(node)
        return self.declared(node, node.child_by_field_name("declarator")).type

    def declared_by(self, entry: Entry) -> Declared:
        with self.inside(entry.scope):
            return self.declared(entry.node, entry.declarator)

    def specified(self, node: Node) -> CType:
        match node.type:
            case "sized_type_specifier":
                return _sized(node)
            case "placeholder_type_specifier" if text(node) == "auto":
                return types.AUTO
            case "primitive_type" | "type_identifier" | "identifier":
                return self._named(node)
            case "qualified_identifier" | "template_type" | "template_function":
                return self._named(node)
            case kind if kind in _TAGGED:
                return self._tagged(node)
        raise refusal(node)

    def type_of(self, entry: Entry) -> CType:
        if entry.kind == "typedef":
            with self.inside(entry.scope):
                is_alias = entry.node.type == "alias_declaration"
                holder = child(entry.node, "type") if is_alias else entry.node
                inner = holder.child_by_field_name("declarator") if is_alias else entry.declarator
                kind = self.declared(holder, inner).type
        elif entry.kind == "struct" and entry.inner:
            kind = Struct(entry.inner.name, entry.inner)
        elif entry.kind == "enum":
            kind = self.enum_type(entry)
        else:
            raise UnsupportedError(f"`{entry.name}` as a type")
        self.version.covers.add(entry.name.removeprefix("tag "))
        return kind

    def enum_type(self, entry: Entry) -> Number:
        assert entry.inner
        if self.dialect.has_overloads and any(
            each.name.startswith("operator") and not each.scope.record for each in self.unit.entries
        ):
            raise UnsupportedError("an enum in a file that overloads operators")
        base: CType = self.dialect.natural_enum
        if written := entry.node.child_by_field_name("base"):
            with self.inside(entry.scope):
                base = self.specified(written)
        elif min(self.enumerators(entry.inner).values(), default=0) < 0:
            base = types.INT
        if not isinstance(base, Number):
            raise UnsupportedError(f"an enum of `{base}`")
        return replace(base, name=entry.inner.name, base=base)

    def enumerators(self, enum: Scope) -> dict[str, int]:
        if not enum.values:
            last = -1
            try:
                for name, (entry, *_) in enum.entries.items():
                    written = entry.node.child_by_field_name("value")
                    with self.inside(enum):
                        enum.values[name] = last = self.constant(written) if written else last + 1
                    if not -(2**31) <= last < 2**31:
                        raise UnsupportedError("an enumerator that does not fit an int")
            except UnsupportedError:
                enum.values.clear()
                raise
        return enum.values

    def signature(self, entry: Entry) -> Signature:
        """Read in the current scope, which holds a template's arguments."""
        function = syntax.function_declarator(entry.declarator)
        if not function or function.type != "function_declarator":
            raise refusal(entry.node)
        for each in function.named_children[2:]:
            if text(each) not in _FUNCTION_QUALIFIERS:
                raise refusal(each)
        listed = child(function, "parameters")
        params = [
            self._parameter(x) for x in listed.named_children if text(x) not in ("void", "...")
        ]
        result = self.declared(entry.node, entry.declarator, until=function).type
        return Signature(result, params, any(text(x) == "..." for x in listed.children))

    def field_of(self, struct: Struct, name: str) -> Declared:
        found = struct.scope.entries.get(name, [])
        if [each.kind for each in found] != ["field"] or name in self.unit.macros.unsure:
            raise UnsupportedError(f"the member `{name}` of `{struct}`")
        field = self.declared_by(found[0])
        if isinstance(field.type, Reference):
            raise UnsupportedError("a field that is a reference")
        self.version.note_shape(f"the type of `{struct}.{name}`", field.type)
        self.version.covers.add(name)
        return field

    def fields(self, struct: Struct) -> list[Declared]:
        """Of a struct that can be made, copied and dropped without running code unseen."""
        scope = struct.scope
        for entry in (each for found in scope.entries.values() for each in found):
            is_virtual = any(each.type == "virtual" for each in entry.node.children)
            if entry.kind == "unsure" or is_virtual or entry.name.startswith(("~", "operator")):
                raise UnsupportedError(f"a `{struct}` by value, which has `{entry.name}`")
        for each in self.constructors(struct):
            with self.inside(scope):
                kinds = [param.type for param in self.signature(each).params[:1]]
            if kinds in ([Reference(struct, True)], [Reference(struct, False)]):
                raise UnsupportedError(f"the copy constructor of `{struct}`")
        if scope.is_partial:
            raise UnsupportedError(f"a `{struct}` by value, whose members we do not all see")
        self.version.note_shape(f"the fields of `{struct}`", [x.name for x in scope.fields])
        return [self.field_of(struct, each.name) for each in scope.fields]

    def constructors(self, struct: Struct) -> list[Entry]:
        name = struct.scope.record and struct.scope.record.child_by_field_name("name")
        found = struct.scope.entries.get(text(name), []) if name else []
        return [each for each in found if each.kind == "function"]

    def _parameter(self, node: Node) -> Declared:
        if node.type not in _PARAMETERS:
            raise refusal(node)
        param = self.declared(node, node.child_by_field_name("declarator"))
        if isinstance(param.type, ArrayOf):
            return param._replace(type=Pointer(param.type.element, param.is_const), is_const=False)
        return param

    def _named(self, node: Node) -> CType:
        is_keyword = text(node) in types.NUMBERS or text(node) == "void"
        found = [] if is_keyword else self.unit.find(node, self.scope)
        if isinstance(found, Place):
            raise UnsupportedError(f"`{text(node)}` as a type")
        if not isinstance(found, list):
            return found
        if found and found[0].kind == "function" and (owner := found[0].scope).record:
            return Struct(owner.name, owner)  # Inside a class, its name finds its constructors.
        if found and all(each.kind != "unsure" for each in found):
            return self.type_of(found[0])
        name = "" if found else self.unit.standard_name(node)
        if name == "std::string":
            return types.STRING
        if name == "std::vector" and len(arguments := syntax.template_arguments(node)) == 1:
            element = self.described(arguments[0])
            if isinstance(element, Number) and element != types.BOOL:
                return Vector(element)
        return _PLAIN_TYPES.get(name.removeprefix("std::")) or self._unseen(node)

    def _tagged(self, node: Node) -> CType:
        name = node.child_by_field_name("name")
        if node.child_by_field_name("body"):
            found: object = [each for each in self.unit.entries if each.node == node]
            if not found:
                raise UnsupportedError("a type that is defined inside a function")
        else:
            found = self.unit.find(child(node, "name"), self.scope, tag="tag ")
        if isinstance(found, list) and found and found[0].kind != "unsure":
            return self.type_of(found[0])
        return self._unseen(node if name else node.parent or node)

    def _unseen(self, node: Node) -> Unseen:
        self.version.relies_on |= {text(x) for x in syntax.below(node) if x.type in syntax.NAMES}
        return Unseen(syntax.words(node))


def _is_const(node: Node) -> bool:
    """Refuses any qualifier, attribute or clause of the node that we do not know."""
    is_const = False
    for position, each in enumerate(node.children):
        if not each.is_named or node.field_name_for_child(position):
            continue
        is_const |= text(each) == "const"
        if text(each) not in _CONSTANT | _HARMLESS and each.type != "field_initializer_list":
            raise refusal(each)
    return is_const


def _sized(node: Node) -> Number:
    said = text(node).split()
    rest = [each for each in said if each not in ("signed", "unsigned", "int")]
    sign = "unsigned " if "unsigned" in said else "signed " * ("signed" in said and "char" in said)
    if kind := types.NUMBERS.get(sign + (" ".join(rest) or "int")):
        return kind
    raise refusal(node)
