"""All that judging a use needs to know about a language. Each overrides what differs."""

import re
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.facts import Reference
from warehouse.graph.linking.project import File, Symbol
from warehouse.graph.linking.values import Atom, Function, Module, Object, Overloaded, Value
from warehouse.review.signatures.codebase import Codebase
from warehouse.review.signatures.forms import Form


class Site(NamedTuple):
    """A use, in one version of the code."""

    code: Codebase
    file: File
    reference: Reference

    @property
    def named(self) -> e.Expr:
        expr = self.reference.expr
        return expr.callee if type(expr) is e.Call else expr

    @property
    def text(self) -> str:
        return self.code.text(self.file.path)

    def targets(self) -> Value:
        return self.code.linker.resolve(self.file, self.named)

    def owners(self) -> Value:
        """What stands before the dot."""
        named = self.named
        return self.code.linker.value(self.file, named.of) if type(named) is e.Member else ()

    def nodes(self) -> list[Node]:
        """Where its line spells its name."""
        row, root = self.reference.line - 1, self.code.tree(self.file)
        line = self.text.split("\n")[row].encode()
        name = re.escape(self.reference.name.encode())
        spans = (each.span() for each in re.finditer(rb"(?<!\w)%s(?!\w)" % name, line))
        found = [root.descendant_for_point_range((row, a), (row, b)) for a, b in spans]
        start = row, len(line) - len(line.lstrip())
        return [*filter(None, found or [root.descendant_for_point_range(start, start)])]


class Callee(NamedTuple):
    """What a call runs. It binds if any one form takes it."""

    symbol: Symbol
    forms: tuple[Form, ...]


class Dialect:
    # Whether the object may be of a subclass that has what the class it is known by lacks.
    looks_up_at_run_time: ClassVar[bool] = False
    universal_members: ClassVar[re.Pattern[str]] = re.compile("(?!)")  # Of any object or class.

    def can_break(self, site: Site) -> bool:
        return True

    def is_guarded(self, site: Site) -> bool:
        """Whether the code expects that the use may fail, or may never come to it."""
        return False

    def module_may_have(self, site: Site, module: Module, name: str) -> bool:
        """Whether it may get `name` in a way that the linker does not see."""
        return True

    def scope_may_have(self, site: Site, name: e.Name) -> bool:
        return True

    def class_may_have(self, site: Site, ancestor: Atom, name: str) -> bool:
        return not is_read_whole(ancestor)

    def may_import(self, site: Site, specifier: str) -> bool:
        """Whether a module whose file is gone may come from elsewhere."""
        return False

    def callee(self, site: Site, target: Atom) -> Callee | None:
        """None if it is not known what the call takes."""
        return None

    def refusal(self, site: Site, callee: Callee) -> str | None:
        call = site.reference.expr
        assert type(call) is e.Call
        reasons = [form.refusal(call) for form in callee.forms]
        if not all(reasons):
            return None
        return reasons[0] if len(set(reasons)) == 1 else "fits none of the overloads"


def is_read_whole(atom: Atom) -> bool:
    """Whether it is an instance of a class whose every line the graph has."""
    if type(atom) is not Object:
        return False
    file, flags = atom.symbol.file, atom.symbol.definition.flags
    return bool(file.path) and not file.facts.problem and "hidden" not in flags


def functions_of(atom: Atom) -> tuple[Function, ...]:
    if type(atom) is Overloaded:
        return atom.options
    return (atom,) if type(atom) is Function else ()


def ancestors_of(node: Node) -> Iterator[tuple[Node, Node]]:
    """Each node around it, with the child that leads there."""
    while node.parent:
        yield node.parent, node
        node = node.parent


def mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text))


def quotes(text: str, name: str) -> bool:
    return f'"{name}"' in text or f"'{name}'" in text
