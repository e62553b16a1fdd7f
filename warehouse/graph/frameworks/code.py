"""The questions that every framework asks about an expression."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from warehouse.graph import expressions as e
from warehouse.graph.frameworks.parts import Guards, Named
from warehouse.graph.frameworks.urls import UNKNOWN_PART
from warehouse.graph.linking import members
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import TEXT, File, Symbol
from warehouse.graph.linking.values import (
    Atom,
    External,
    Function,
    Generic,
    Module,
    Object,
    Overloaded,
    Slot,
    Type,
    Value,
)

MOST_STEPS = 12  # Through variables and calls, which may go round in a circle.
_DECLARED_TEXT = re.compile(r"""= (["'])([^"']*)\1$""")


class Api:
    """Some names that a package exports, wherever in the package they are defined."""

    def __init__(self, packages: str, names: str) -> None:
        self.names = frozenset(names.split())
        self._packages = packages.split()
        self._inside = re.compile(f"(?:{'|'.join(map(re.escape, self._packages))})(?:[./]|$)")

    def name_of(self, linker: Linker, atom: Atom) -> str | None:
        """Which of the names `atom` is, or is an instance of."""
        if type(atom) is External:
            name = outside_name(atom)
            is_ours = name in self.names and self._inside.match(atom.module or atom.steps[1:])
            return name if is_ours else None
        symbol = symbol_of(atom)
        if symbol and symbol.definition.name in self.names and self._holds(linker, symbol.file):
            return symbol.definition.name
        return None

    def derived_from(self, linker: Linker, named: Value) -> str | None:
        ancestors = (each for atom in linker.force(named) for each in lineage_of(linker, atom))
        return self.among(linker, named) or self.among(linker, ancestors)

    def _holds(self, linker: Linker, file: File) -> bool:
        """For when the framework itself is in the repository."""
        if file.path.endswith(".py"):
            package = linker.memo.get(("package", file), "", _python_package, linker, file)
            return bool(self._inside.match(package))
        modules = (x for name in self._packages for x in linker.value(file, e.Import(name)))
        return bool(file.package) and Module(file.package) in modules

    def among(self, linker: Linker, atoms: Iterable[Atom]) -> str | None:
        for atom in atoms:
            if name := self.name_of(linker, atom):
                return name
        return None


class Code(NamedTuple):
    """An expression, with the file in which it has its meaning."""

    linker: Linker
    file: File
    expr: e.Expr

    def at(self, expr: e.Expr) -> Code:
        return Code(self.linker, self.file, expr)

    def inside(self, symbol: Symbol, expr: e.Expr) -> Code:
        return Code(self.linker, symbol.file, expr)

    @property
    def callee(self) -> Code:
        return self.at(self.expr.callee if type(self.expr) is e.Call else e.UNKNOWN)

    @property
    def receiver(self) -> Code:
        """`a` of `a.b()`."""
        callee = self.callee.expr
        return self.at(callee.of if type(callee) is e.Member else e.UNKNOWN)

    @property
    def method(self) -> str:
        """`b` of `a.b()`."""
        callee = self.callee.expr
        return callee.name.removesuffix("()") if type(callee) is e.Member else ""

    @property
    def arguments(self) -> list[Code]:
        return list(map(self.at, self.expr.arguments)) if type(self.expr) is e.Call else []

    def argument(self, position: int | None, *keywords: str) -> Code | None:
        if type(call := self.expr) is not e.Call:
            return None
        if position is not None and position < len(call.arguments):
            return self.at(call.arguments[position])
        return next((self.at(expr) for name, expr in call.keywords if name in keywords), None)

    def text_argument(self, position: int | None, *keywords: str) -> str:
        """Empty if there is none, and `{}` if its text is not known."""
        argument = self.argument(position, *keywords)
        text = argument.text() if argument and argument.expr != e.NOTHING else ""
        return UNKNOWN_PART if text is None else text

    def list_argument(self, position: int | None, *keywords: str) -> list[Code]:
        argument = self.argument(position, *keywords)
        return argument.items() if argument else []

    def value(self) -> Value:
        return self.linker.value(self.file, self.expr)

    def text(self) -> str | None:
        if type(self.expr) is e.Text:
            return self.expr.value
        if (text := self.linker.text(self.file, self.expr)) is not None:
            return text
        held = self.followed()  # A declared type hides the text from the linker.
        return held.linker.text(held.file, held.expr) or self._declared_text()

    def _declared_text(self) -> str | None:
        """Of `PREFIX: str = "/api"`, whose value only the definition's source still has."""
        symbol = self.symbol()
        if not symbol or "declared" not in symbol.definition.flags:
            return None
        self.linker.memo.reads.append((TEXT, symbol.file.path))
        found = _DECLARED_TEXT.search(symbol.definition.signature)
        return found[2] if found else None

    def member(self, name: str) -> Code:
        return self.at(e.Member(self.expr, name))

    def entry(self, name: str) -> Code | None:
        """What an object literal holds under a name."""
        match literal := self.followed():
            case Code(_, file, e.Instance(e.Defined(key))) if expr := file.binding(f"{key}.{name}"):
                return literal.at(expr)
        return None

    def lineage(self) -> Sequence[Atom]:
        """The ancestry of the class that this is, or is an instance of."""
        return [each for atom in self.value() for each in lineage_of(self.linker, atom)]

    def is_a(self, api: Api) -> str | None:
        """Which of the API's names this is, derives from or is an instance of."""
        named = self.linker.resolve(self.file, self.expr)
        return self.linker.memo.get((api, named), None, api.derived_from, self.linker, named)

    def symbol(self) -> Symbol | None:
        """The one definition of the repository that this names."""
        named = self.linker.resolve(self.file, self.expr)
        if len(named) != 1 or type(named[0]) in (Object, Generic):
            return None
        symbol = symbol_of(named[0])
        return symbol if symbol and symbol.file.path else None

    def held(self) -> tuple[str, Code] | None:
        """The key and the content of the variable that this is."""
        match self.expr:
            case e.Local(key):
                return key, self.at(self.file.binding(key) or e.UNKNOWN)
            case e.Assigned(_, value) | e.Special("declared", (_, value)):
                return "", self.at(value)
            case e.Name() | e.Member() | e.Defined() | e.Import() | e.Special():
                match self.linker.resolve(self.file, self.expr):
                    case (Slot(symbol),) if symbol.file.path:
                        return symbol.definition.key, self.inside(symbol, symbol.definition.value)
        return None

    def followed(self) -> Code:
        """What was assigned, through any number of variables."""
        code = self
        for _ in range(MOST_STEPS):
            if not (variable := code.held()):
                break
            code = variable[1]
        return code

    def items(self, steps: int = MOST_STEPS) -> list[Code]:
        """What a list surely holds, with nested lists flattened. Anything else holds itself."""
        code = self.followed()
        match code.expr:
            case e.Items(_, parts) | e.Tuple(parts):
                pass
            case e.Spread(of):
                parts = (of,)
            case e.Call(e.Member(left, "__add__"), (right,)):
                parts = (left, right)
            case _:
                return [self]
        return [item for part in parts if steps for item in code.at(part).items(steps - 1)]

    def texts(self) -> list[str]:
        return [text for item in self.items() if (text := item.text()) is not None]

    def named(self, steps: int = MOST_STEPS) -> Named:
        """What to call this as a guard. `requires("admin")` is named for `requires`."""
        if type(self.expr) is e.Call:
            return self.callee.named(steps)
        if steps and (variable := self.held()):
            content = variable[1]
            is_alias = type(content.expr) is not e.Call and content.symbol()
            if is_alias or not self.symbol():
                return content.named(steps - 1)
        if symbol := self.symbol():
            return named(symbol)
        match self.linker.resolve(self.file, self.expr), self.expr:
            case (External() as outside,), _:
                return Named(outside_name(outside))
            case _, e.Name(name) | e.Member(_, name) | e.Special("variable", (e.Name(name),)):
                return Named(name)
        return Named("")


def spread(arguments: Sequence[Code]) -> list[Code]:
    return [item for argument in arguments for item in argument.items()]


def guards_in(codes: Sequence[Code]) -> Guards:
    return tuple(guard for code in codes if (guard := code.named()).name)


def named(symbol: Symbol) -> Named:
    definition = symbol.definition
    is_member = definition.kind in ("method", "constructor")
    return Named(definition.qualified_name if is_member else definition.name, id_of(symbol))


def id_of(symbol: Symbol) -> str:
    return f"{symbol.file.path}#{symbol.definition.key}"


def outside_name(outside: External) -> str:
    """The last name on the way to it, which for a default export is its package's."""
    name = outside.steps.rpartition(".")[2].rstrip("()")
    return name if name not in ("", "default") else re.split("[./]", outside.module)[-1]


def symbol_of(atom: Atom) -> Symbol | None:
    if type(atom) is Type:
        atom = atom.instance
    if type(atom) is Overloaded and atom.options:
        atom = atom.options[0]
    return atom.symbol if isinstance(atom, Function | Slot | Object) else None


def lineage_of(linker: Linker, atom: Atom) -> Sequence[Atom]:
    if type(atom) is Type:
        atom = atom.instance
    if type(atom) is Generic:
        return [each for bound in atom.bound for each in lineage_of(linker, bound)]
    return members.ancestry(linker, atom) if type(atom) is Object else (atom,)


def classes_in(lineage: Sequence[Atom]) -> Iterator[Symbol]:
    """Those that the repository defines."""
    return (atom.symbol for atom in lineage if type(atom) is Object and atom.symbol.file.path)


def member_names(owner: Symbol) -> list[str]:
    names = owner.file.binding(f"{owner.definition.key}.*")
    return [x.value for x in names.items if type(x) is e.Text] if type(names) is e.Tuple else []


def _python_package(linker: Linker, file: File) -> str:
    folders = file.path.split("/")[:-1]
    for depth in range(len(folders)):
        if linker.project.has_file("/".join([*folders[: depth + 1], "__init__.py"])):
            return ".".join(folders[depth:])
    return ""
