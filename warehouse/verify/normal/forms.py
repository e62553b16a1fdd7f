"""The normal form of a piece of code, and the names that it takes from outside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.normal.brackets import drop_idle_brackets
from warehouse.verify.normal.dialects.description import Dialect
from warehouse.verify.normal.keywords import unify_declarations
from warehouse.verify.normal.reading import Macros, Reader
from warehouse.verify.normal.scopes import MEMBER_KINDS, is_called, resolve
from warehouse.verify.normal.terms import Term, Variable, verbatim, words_in
from warehouse.verify.normal.tidying import Tidier

_SELVES = {"self", "this", "cls", "Self"}
_CALLS = (
    "call",
    "call_expression",
    "method_invocation",
    "new_expression",
    "decorator",
    "object_creation_expression",
)
_REBINDS_THIS = {"function_expression", "function_declaration", "generator_function", "object"}
_SUBSCRIPTS = ("subscript_expression.index",)


class Mention(NamedTuple):
    name: str
    is_member: bool  # Of an object, a class or a module.
    line: int = 0
    is_called: bool = False
    is_own: bool = False  # It is of `self` or `this`.


@dataclass
class Form:
    digest: bytes = b""
    erased: tuple[str, ...] = ()  # Annotations and docstrings.
    mentions: set[Mention] = field(default_factory=set)
    assigns: set[str] = field(default_factory=set)
    own_calls: set[str] = field(default_factory=set)  # Methods that it calls on its own object.
    words: set[str] = field(default_factory=set)  # All that it spells, locals too.
    calls: bool = False


class Renames(NamedTuple):
    """The old name of each thing that has a new one."""

    functions: Mapping[str, str] = {}
    methods: Mapping[str, str] = {}
    classes: Mapping[str, str] = {}


@dataclass(frozen=True)
class Normaliser:
    dialect: Dialect
    macros: Macros
    renames: Renames = field(default_factory=Renames)

    def form(
        self,
        nodes: Sequence[Node],
        names: Sequence[Node] = (),
        holes: Sequence[Node] = (),
        members: Sequence[Node] = (),
    ) -> Form:
        """It declares `names`. `holes` are compared apart, and `members` are left out."""
        reader = Reader(self.dialect, self.macros, {x.id for x in holes}, {x.id for x in members})
        holes = [*holes, *members]
        try:
            terms = [self._normal(x, reader, holes) for x in nodes]
        except RecursionError:
            terms = [_as_written(x, holes) for x in nodes]
        form = Form(erased=tuple(reader.erased))
        _Writer(self, form, {x.start_byte for x in names}).write(Term("form", terms))
        return form

    def _normal(self, node: Node, reader: Reader, holes: Sequence[Node]) -> Term:
        if _has_error(node, holes):
            return _as_written(node, holes)
        dialect, term = self.dialect, reader.read(node)
        marks = {x for each in term.walk() for x in _marks(each)}
        if reader.is_mirrored or marks & dialect.scoping.mirrors or "unusual name" in marks:
            return term
        shared = (
            {x for hole in holes for x in words_in(text_of(hole))}
            if node.child_count and any(x.kind in dialect.scoping.functions for x in term.walk())
            else set()
        )
        if not reader.is_rigid and "decltype" not in marks:
            drop_idle_brackets(term, dialect.spelling)
        resolve(term, dialect, shared | (self.macros.words & marks))
        if dialect.scoping.hoists_var:
            unify_declarations(term, dialect)
        if not reader.is_rigid and not marks & dialect.flow.rigid:
            Tidier(dialect).tidy(term)
        return term


def _has_error(node: Node, holes: Sequence[Node]) -> bool:
    if not node.has_error or node in holes:
        return False
    return (
        node.is_error
        or node.is_missing
        or not holes
        or any(_has_error(x, holes) for x in node.children)
    )


def _marks(term: Term) -> tuple[str, ...]:
    """What a dialect may list it by."""
    if term.kind == "identifier":
        # Two such spellings can be one name.
        is_unusual = not term.text.isascii() or "\\" in term.text or "#" in term.text
        place = f"{term.parent.kind}.{term.role}" if term.parent else ""
        return "unusual name" if is_unusual else term.text, place
    return (term.kind, f"{term.kind}.*")


def _as_written(node: Node, holes: Sequence[Node]) -> Term:
    text = node.text or b""
    for hole in sorted(holes, key=lambda x: -x.start_byte):
        if node.start_byte <= hole.start_byte < node.end_byte:
            start, end = (x - node.start_byte for x in hole.byte_range)
            text = text[:start] + b"\0" + text[end:]
    return verbatim(text.decode(errors="replace"))


class _Writer:
    def __init__(self, normaliser: Normaliser, form: Form, declared: set[int]) -> None:
        self.dialect, self.renames = normaliser.dialect, normaliser.renames
        self.form, self.declared = form, declared
        self.numbers: dict[Variable, int] = {}
        self.strings: set[str] = set()

    def write(self, root: Term) -> None:
        written, waiting = [], [(root, False)]
        while waiting:
            term, is_target = waiting.pop()
            is_target = is_target or term.is_at(self.dialect.scoping.targets)
            text = "" if term.children else self._leaf(term, is_target)
            written.append((term.kind, term.role, len(term.children), text))
            self.form.calls |= term.kind in _CALLS or term.kind == "verbatim"
            waiting += [(x, is_target) for x in reversed(term.children)]
        if self.form.words & self.dialect.layout.reflection:
            self.form.mentions |= {Mention(x, is_member=True) for x in self.strings}
        self.form.digest = blake2b(repr(written).encode(errors="backslashreplace")).digest()

    def _leaf(self, term: Term, is_target: bool) -> str:
        form, text = self.form, term.text
        if term.is_token or term.kind in (self.dialect.flow.block, "hole"):
            form.words.update([text] if text in self.dialect.layout.triggers.values() else ())
            return text if term.is_token else ""
        if variable := term.variable:
            form.words.add(text)
            number = self.numbers.setdefault(variable, len(self.numbers))
            return f"{number} {text if variable.keeps_name else ''}"
        if term.kind.endswith("identifier"):
            return self._name(term, is_target)
        found = words_in(text)
        form.words.update(found)
        if term.kind in (
            "verbatim",
            "primitive_type",
            "true",
            "false",
            "nil",
            "null",
            "undefined",
            "iota",
        ):
            form.mentions |= {Mention(x, is_member) for x in found for is_member in (False, True)}
            form.assigns.update(found if "=" in text else ())
        elif "string" in term.kind and term.is_at(_SUBSCRIPTS):
            form.mentions |= {Mention(x, is_member=True) for x in found}
            form.assigns.update(found if is_target else ())
        elif "string" in term.kind:
            self.strings.update(found if len(found) == 1 else ())
        elif term.kind == "this" and term.is_at(("subscript_expression.object",)):
            form.words.add("Reflect")
        return text

    def _name(self, term: Term, is_target: bool) -> str:
        form, rules, name = self.form, self.dialect.scoping, term.text
        is_imported = term.is_at(("dotted_name.*",))
        is_declared = term.start in self.declared and not is_imported
        is_member = term.kind in MEMBER_KINDS or term.is_at(rules.members)
        is_call = _is_method_call(term) if is_member else is_called(term)
        is_own = is_member and _is_of_own_object(term)
        if is_declared or (is_own and is_call):
            name = self.renames.methods.get(name, name)
        if is_declared or (is_call and not is_member):
            name = self.renames.functions.get(name, name)
        name = self.renames.classes.get(name, name)
        form.words.add(name)
        if is_declared or term.is_at(rules.labels) or term.is_at(("pair.key",)):
            return name
        form.mentions.add(Mention(name, is_member, term.line, is_call, is_own))
        if is_imported:  # In a pattern, such a name is a plain one.
            form.mentions.add(Mention(name, is_member=False))
        form.assigns.update([name] if is_target else ())
        form.own_calls.update([name] if is_own and is_call else ())
        return name


def _is_method_call(name: Term) -> bool:
    return bool(name.parent and (name.parent.kind == "method_invocation" or is_called(name.parent)))


def _is_of_own_object(member: Term) -> bool:
    receiver = member.parent.children[0] if member.parent else member
    if receiver is member:
        return member.is_at(("method_invocation.name",))
    if not (variable := receiver.variable):
        # An inner function may be called on anything.
        return receiver.text in _SELVES and not any(
            x.kind in _REBINDS_THIS for x in member.ancestors()
        )
    around = list(variable.uses[0].ancestors())
    is_outermost = sum(x.kind == "function_definition" for x in around) == 1
    is_self = receiver.text in _SELVES and variable.declarations == 1 and is_outermost
    return (is_self and around[0].kind == "parameters") or any(x.role == "receiver" for x in around)
