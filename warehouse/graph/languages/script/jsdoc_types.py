"""Reads a type as a comment spells it, in TypeScript's notation or Closure's."""

import re
from collections.abc import Callable

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import UNKNOWN, Expr
from warehouse.graph.languages.script.annotations import AnnotationLowering, union_of
from warehouse.graph.languages.script.vocabulary import INDEX, NUMBER, RECORD, TYPE

MOST_TOKENS = 300

_TOKEN = re.compile(r"[\w$]+|\"[^\"]*\"|'[^']*'|=>|\.\.\.|\.?<|\S")
_QUOTES = "\"'"


class _UnreadableError(Exception):
    """Prose, or a computed type that we would not know anyway."""


def read_type(lowering: AnnotationLowering, spelled: str, at: Node) -> Expr:
    tokens = _TOKEN.findall(spelled)
    if len(tokens) > MOST_TOKENS:
        return UNKNOWN
    try:
        return _Reader(lowering, tokens, at).whole()
    except _UnreadableError:
        return UNKNOWN


def object_type(lowering: AnnotationLowering, members: dict[str, Expr], at: Node) -> Expr:
    holder, instance = lowering.anonymous_class(at)
    for name, member in members.items():
        lowering.bind_member(holder.key, name, member)
    return instance


class _Reader:
    def __init__(self, lowering: AnnotationLowering, tokens: list[str], at: Node) -> None:
        self.lowering = lowering
        self.at = at
        self.pending = tokens[::-1]

    def whole(self) -> Expr:
        found = self._type()
        return UNKNOWN if self.pending else found

    def _peek(self, ahead: int = 0) -> str:
        return self.pending[-1 - ahead] if ahead < len(self.pending) else ""

    def _next(self) -> str:
        if not self.pending:
            raise _UnreadableError
        return self.pending.pop()

    def _skip(self, *tokens: str) -> bool:
        return self._peek() in tokens and bool(self.pending.pop())

    def _expect(self, token: str) -> None:
        if not self._skip(token):
            raise _UnreadableError

    def _until(self, closing: str, read: Callable[[], Expr]) -> tuple[Expr, ...]:
        found = []
        while not self._skip(closing):
            found.append(read())
            self._skip(",")
        return tuple(found)

    def _type(self) -> Expr:
        self._skip("|")
        options = [self._intersection()]
        while self._skip("|"):
            options.append(self._intersection())
        return union_of(options)

    def _intersection(self) -> Expr:
        operands = [self._suffixed()]
        while self._skip("&"):
            operands.append(self._suffixed())
        if len(operands) == 1:
            return operands[0]
        holder, instance = self.lowering.anonymous_class(self.at)
        holder.bases = tuple(operands)
        return instance

    def _suffixed(self) -> Expr:
        if self._peek(1) not in ("", ",", ">", ")"):  # On its own, `?` is a type.
            self._skip("?", "!", "...", "readonly")
        found = self._primary()
        while self._skip("["):
            keys = self._until("]", self._type)
            found = e.Special("index", (found, keys[0])) if keys else e.library("Array", found)
        self._skip("=", "?", "!")
        return found

    def _primary(self) -> Expr:
        match token := self._next():
            case "*" | "?":
                return UNKNOWN
            case "(" if self._peek() in (")", "...") or self._is_labelled():
                return self._function("=>")
            case "(":
                inner = self._type()
                self._expect(")")
                return inner
            case "function" if self._skip("("):
                return self._function(":")
            case "[":
                return e.Tuple(self._until("]", lambda: self._parameter().type))
            case "{":
                return self._object()
            case "this":
                return self.lowering.find("this") or UNKNOWN
            case "keyof":
                self._suffixed()
                return UNKNOWN
            case "typeof":
                value = self._value(self._next())
                while self._skip("."):
                    value = e.Member(value, self._next())
                return value
        if token[0] in _QUOTES:
            return e.Text(token[1:-1])
        return NUMBER if token.isdecimal() else self._named(token)

    def _value(self, name: str) -> Expr:
        if name == "import" and self._skip("("):
            module = e.Import(self._next()[1:-1])
            self._expect(")")
            return module if self._peek() == "." else e.Special("require", (module,))
        return self.lowering.look_up(name)

    def _named(self, name: str) -> Expr:
        if not name.replace("$", "_").isidentifier():
            raise _UnreadableError
        if name != "import" and self._peek() != ".":
            arguments = self._arguments()
            if name == "Object" and len(arguments) == 2:
                return e.library(RECORD, *arguments)
            return self.lowering.named_type(name, arguments, self.at)
        named = self._value(name)
        while self._skip("."):
            step = self._next()
            named = e.Member(named, step if self._peek() == "." else TYPE + step)
        return e.Instance(named, self._arguments())

    def _arguments(self) -> tuple[Expr, ...]:
        return self._until(">", self._type) if self._skip("<", ".<") else ()

    def _is_labelled(self) -> bool:
        return self._peek(1) == ":" or (self._peek(1), self._peek(2)) == ("?", ":")

    def _parameter(self) -> e.Parameter:
        variadic = self._skip("...")
        if not self._is_labelled():
            return e.Parameter("", self._type(), True, variadic)
        name, optional = self._next(), self._skip("?")
        self._expect(":")
        declared = self._type()
        each = e.TypeArgument(declared, "Iterable") if variadic else declared
        return e.Parameter(name, each, optional or name == "this", variadic)

    def _function(self, arrow: str) -> Expr:
        parameters = []
        while not self._skip(")"):
            parameters.append(self._parameter())
            self._skip(",")
        parameters.sort(key=lambda each: each.name == "this")  # Last, as in a definition.
        return e.Signature(tuple(parameters), self._type() if self._skip(arrow) else UNKNOWN)

    def _object(self) -> Expr:
        members: dict[str, Expr] = {}
        while not self._skip("}"):
            if not self._is_labelled():
                self._skip("readonly")
            name = self._next().strip(_QUOTES)
            if name == "[":
                self._until("]", lambda: self._parameter().type)
                name = INDEX
            self._skip("?")
            if self._skip("("):
                members[name] = self._function(":")
            else:
                members[name] = self._type() if self._skip(":") else UNKNOWN
            self._skip(",", ";")
        return object_type(self.lowering, members, self.at)
