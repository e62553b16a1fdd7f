"""The preprocessor. A macro is text, so a file is expanded and then parsed again."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from warehouse.verify.ir.builder import UnsupportedError

_QUOTED = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_COMMENT = r"/\*.*?\*/|//(?:\\\n|[^\n])*"
_WORD = r"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*"
_PLAIN = (
    rf"""{_COMMENT}|(?:u8|[uUL])?R"(?P<end>\w*)\(.*?\)(?P=end)"|(?:u8|[uUL])?(?:{_QUOTED})"""
    rf"|\.?\d(?:[eEpP][-+]|'\w|[\w.])*|{_WORD}|[ \t]+|."
)
_IN_LINE = re.compile(_PLAIN, re.DOTALL | re.ASCII)
_TOKEN = re.compile(
    rf"^[ \t]*#(?:\\\n|{_COMMENT}|{_QUOTED}|[^\n])*|{_PLAIN}", re.DOTALL | re.MULTILINE | re.ASCII
)
_DEFINITION = re.compile(rf"({_WORD})(?:\(([^)]*)\))?(.*)", re.DOTALL | re.ASCII)
_TEST = re.compile(r"(!?)\s*defined\s*\(?\s*(\w+)\s*\)?")
_MOST_EXPANSIONS = 1_000_000


class _Token(NamedTuple):
    text: str
    at: int = -1
    hidden: frozenset[str] = frozenset()  # The macros that it came from.


class _Macro(NamedTuple):
    params: list[str] | None
    body: list[str]


@dataclass(slots=True)
class _Group:
    """One `#if` to its `#endif`."""

    is_decided: bool
    is_on: bool = True
    was_taken: bool = False


@dataclass(slots=True)
class Expansion:
    texts: Mapping[str, str]
    predefined: Mapping[str, bool]
    output: bytearray = field(default_factory=bytearray)
    lines: list[int] = field(default_factory=lambda: [1])  # The source's line, by row of output.
    focus: int = -1  # Where the byte that was asked about went.
    expanded: set[str] = field(default_factory=set)
    unsure: set[str] = field(default_factory=set)  # Macros whose text we do not know.
    skips_headers: bool = False  # Other than the system's.
    _macros: dict[str, _Macro] = field(default_factory=dict)
    _groups: list[_Group] = field(default_factory=list)
    _read: set[str] = field(default_factory=set)
    _expansions: int = 0

    def read(self, path: str, focus: int = -1) -> None:
        """Conditions around the byte at `focus` are taken to hold. Others stay if undecided."""
        self._read.add(path)
        text = self.texts[path].encode().decode("latin-1")
        # Bytes keep their places when a CR trades with the backslash before it.
        text = text.replace("\\\r\n", " \\\n").replace("\r", " ")
        tokens = [_Token(x[0], x.start()) for x in _TOKEN.finditer(text)]
        chosen = _branches_around(tokens, focus)
        pending, line, counted = tokens[::-1], 1, 0
        while pending:
            token = pending.pop()
            if _is_directive(token):
                self._direct(path, token, chosen.get(token.at), pending)
            elif token.text == "\n":
                line, counted = line + text.count("\n", counted, token.at + 1), token.at + 1
                self._write("\n", line)
            elif self._is_on() and not self._expand(token, pending):
                if token.at == focus != -1:
                    self.focus = len(self.output)
                self._write(_uncommented(token.text), line)

    def _write(self, text: str, line: int) -> None:
        self.output += text.encode("latin-1")
        self.lines += [line] * text.count("\n")

    def _is_on(self) -> bool:
        return not self._groups or all(each.is_on for each in self._groups)

    def _direct(self, path: str, token: _Token, chosen: bool | None, rest: list[_Token]) -> None:
        word, argument = _parts(token)
        if word.startswith(("if", "el", "endif")):
            self._branch(word, argument, chosen, rest)
        elif not self._is_on():
            return
        elif word in ("define", "undef") and (found := _DEFINITION.match(argument)):
            self._define(word, *found.groups())
        elif word == "include" and (header := self._header(path, argument)):
            self.read(header)
        elif word == "pragma" and (found := re.match(r'p\w+_macro\s*\(\s*"(\w+)', argument)):
            self._doubt(found[1])
        elif argument != "once":
            self.skips_headers |= word == "include" and not argument.startswith("<")
            self._write(f"#pragma {word}", self.lines[-1])  # Which no function may hold.

    def _header(self, path: str, argument: str) -> str | None:
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), argument.strip('"')))
        is_new = argument.startswith('"') and beside in self.texts and beside not in self._read
        return beside if is_new else None

    def _branch(self, word: str, argument: str, chosen: bool | None, rest: list[_Token]) -> None:
        holds = self._holds(word, argument, rest) if chosen is None else chosen
        if word.startswith("if"):
            self._groups.append(_Group(is_decided=True))
        if not self._groups:
            return
        group = self._groups.pop()
        kept = "" if group.is_decided else {"endif": "#endif"}.get(word, "#elif 1")
        if word != "endif" and group.is_decided:
            if holds is None and not group.was_taken:
                group, kept = _Group(is_decided=False), "#if 1"
            else:
                group.is_on = bool(holds) and not group.was_taken
                group.was_taken |= group.is_on
        if self._is_on():
            self._write(kept, 0)
        if word != "endif":
            self._groups.append(group)

    def _holds(self, word: str, argument: str, rest: list[_Token]) -> bool | None:
        if word == "else" or argument in ("0", "1"):
            return argument != "0"
        if word.endswith("def"):
            name, is_negated = argument, word.endswith("ndef")
        elif test := _TEST.fullmatch(argument):
            name, is_negated = test[2], bool(test[1])
        else:
            return None
        if name in self._macros or name in self.predefined:
            return self.predefined.get(name, True) != is_negated
        following = next((x for x in reversed(rest) if _uncommented(x.text).strip()), _Token(""))
        is_guard = _is_directive(following) and _parts(following) == ("define", name)
        return True if is_negated and is_guard and re.search(r"_H(PP|H)?(_|$)", name) else None

    def _define(self, word: str, name: str, params: str | None, body: str) -> None:
        is_sure = all(each.is_decided for each in self._groups) and name not in self.unsure
        words = [x[0] for x in _IN_LINE.finditer(body)]
        if not is_sure or "#" in words or "..." in (params or ""):
            self._doubt(name)
        elif word == "undef":
            self._macros.pop(name, None)
        else:
            names = None if params is None else params.replace(",", " ").split()
            self._macros[name] = _Macro(names, words)

    def _doubt(self, name: str) -> None:
        self._macros.pop(name, None)
        self.unsure.add(name)

    def _expand(self, token: _Token, pending: list[_Token]) -> bool:
        macro = self._macros.get(token.text)
        if not macro or token.text in token.hidden:
            return False
        given: dict[str, list[_Token]] = {}
        if macro.params is not None:
            arguments = _take_arguments(pending, len(macro.params))
            if arguments is None:
                return False
            given = {
                x: [*self._in_full(y[::-1])] for x, y in zip(macro.params, arguments, strict=False)
            }
        hidden = token.hidden | {token.text}
        self.expanded.add(token.text)
        for word in (" ", *reversed(macro.body), " "):
            words = [_Token(" "), *given[word], _Token(" ")] if word in given else [_Token(word)]
            pending += (_Token(x.text, -1, x.hidden | hidden) for x in reversed(words))
            self._expansions += len(words)
        if self._expansions > _MOST_EXPANSIONS:
            raise UnsupportedError("macros that expand to too much")
        return True

    def _in_full(self, pending: list[_Token]) -> Iterator[_Token]:
        while pending:
            if not self._expand(token := pending.pop(), pending):
                yield token


def _take_arguments(pending: list[_Token], count: int) -> list[list[_Token]] | None:
    arguments: list[list[_Token]] = [[]]
    depth = 0
    for taken, token in enumerate(reversed(pending), 1):
        text = _uncommented(token.text).replace("\n", " ")
        if _is_directive(token) or (not depth and text.strip() not in ("", "(")):
            break
        depth -= text == ")"
        if not depth and text == ")":
            if len(arguments) != max(count, 1):
                break
            del pending[-taken:]
            return arguments
        if depth == 1 and text == ",":
            arguments.append([])
        elif depth:
            arguments[-1].append(token._replace(text=text))
        depth += text == "("
    return None


def _branches_around(tokens: list[_Token], focus: int) -> dict[int, bool]:
    """By its place, whether each directive of a group that holds `focus` is the one taken."""
    groups: list[list[int]] = []
    for token in filter(_is_directive, tokens):
        if token.at > focus:
            break
        word = _parts(token)[0]
        if word.startswith("if"):
            groups.append([token.at])
        elif groups and word.startswith("el"):
            groups[-1].append(token.at)
        elif groups and word == "endif":
            groups.pop()
    return {at: at == group[-1] for group in groups for at in group}


def _is_directive(token: _Token) -> bool:
    return token.at >= 0 and token.text.lstrip(" \t").startswith("#")


def _parts(directive: _Token) -> tuple[str, str]:
    words = _IN_LINE.finditer(directive.text.replace("\\\n", ""))
    found = re.match(r"\s*#\s*(\w*)(.*)", "".join(_uncommented(x[0]) for x in words), re.DOTALL)
    assert found
    return found[1], found[2].strip()


def _uncommented(text: str) -> str:
    return " " if text.startswith(("/*", "//")) else text
