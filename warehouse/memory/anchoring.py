"""From a file, some lines or a name to the symbols that they are about, with fingerprints."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import groupby

from warehouse.errors import InputError
from warehouse.graph.languages import LANGUAGES
from warehouse.memory import prints
from warehouse.memory.code import Code
from warehouse.memory.facts import Anchor
from warehouse.memory.parsed import SHAPE, Parsed, name_in, unnumbered
from warehouse.memory.passages import passage_prints
from warehouse.memory.prints import SHORT, Callee
from warehouse.memory.renames import is_copy
from warehouse.memory.signatures import Calls, signature_print

MOST_FILES_FOR_TWINS = 8
MOST_TOKENS_OF_A_TINY_SYMBOL = 7
_MOST_CHOICES_SHOWN = 5


class Anchorer:
    """Unless `thorough`, it reads no other file: callees and distant twins go unrecorded."""

    def __init__(self, code: Code, *, thorough: bool = True) -> None:
        self._code = code
        self._thorough = thorough
        self._calls = Calls(code)

    def file(self, path: str) -> Anchor:
        file = self._code.parsed(path)
        if file is None:  # Not text, so only its bytes can be compared.
            return self._anchor(path, "", None, {prints.CODE: self._code.blob(path) or ""})
        span = range(len(file.tokens))
        found = {prints.CODE: file.fingerprint(span), prints.WORDS: " ".join(file.words(span))}
        return self._anchor(path, "", None, found | self._copies_of_file(file, found))

    def lines(self, path: str, first: int, last: int) -> list[Anchor]:
        file = self._readable(path)
        if not 1 <= first <= last:
            raise InputError(
                f"{path}:{first}-{last} is no range: lines count from 1, first to last"
            )
        if last > len(file.lines) or not file.text:
            count = len(file.lines) if file.text else 0
            raise InputError(f"{path} has no line {last}: it ends at line {count}")
        if not "".join(file.excerpt((first, last))).strip() and not _around(file, first, last):
            raise InputError(f"{path}:{first}-{last} is blank")
        keys, rest = _cover(file, first, last)
        anchors = [
            *(self.symbol(path, key) for key in keys),
            *(self.passage(path, x) for x in rest),
        ]
        return sorted(anchors, key=lambda each: each.lines or (0, 0))

    def named(self, path: str, name: str) -> list[Anchor]:
        """All overloads of the name, unless a key picks one."""
        file = self._readable(path)
        keys = keys_named(file, name)
        if not keys:
            close = get_close_matches(name, list(file.definitions), 3)
            hint = f"; did you mean {', '.join(close)}?" if close else ""
            raise InputError(
                f"no symbol {name!r} in {path}{f' ({file.problem})' * bool(file.problem)}{hint}"
            )
        return self._only(name, [(path, key) for key in keys])

    def anywhere(self, name: str) -> list[Anchor]:
        """Takes `name`, `Class.name` or `module.name`."""
        dotted = re.sub(r"::|->", ".", name.removesuffix("()"))
        words = re.findall(r"\w+", dotted.rpartition(".")[2], re.ASCII)
        suffixes = {each.family: each.suffixes[0] for each in LANGUAGES}.values()
        paths = [x for suffix in suffixes if words for x in self._code.holding(words, suffix)]
        found = [
            (path, key)
            for path in paths
            if (file := self._code.parsed(path))
            for key in file.definitions
            if any(each.endswith(f".{dotted}") for each in _full_names(path, key))
        ]
        if not found:
            raise InputError(f"no file or symbol is named {name!r}")
        return self._only(name, found)

    def symbol(self, path: str, key: str) -> Anchor:
        file = self._readable(path)
        span, lines = file.span(key), file.lines_of(key)
        others = (each for each in file.namesakes(key) if each != key)
        found = {
            prints.CODE: file.fingerprint(span),
            prints.SIZE: str(len(span)),
            prints.WORDS: " ".join(file.words(span, without=unnumbered(key).split("."))),
            prints.SIBLINGS: " ".join(file.fingerprint(file.span(x))[:SHORT] for x in others),
            prints.FOLLOWS: predecessor(file, key) if is_tiny(file, key) else "",
        }
        found |= self._twins(file, key, found) | self._callees(file, key, lines)
        return self._anchor(path, key, lines, found)

    def passage(self, path: str, lines: tuple[int, int]) -> Anchor:
        file = self._readable(path)
        found = passage_prints(file, lines) | self._callees(file, "", lines)
        return self._anchor(path, "", lines, found | self._copies_of_file(file, found))

    def again(self, anchor: Anchor) -> list[Anchor]:
        """The same place, with fingerprints from this code."""
        if anchor.symbol in (self._readable(anchor.path).definitions if anchor.symbol else ()):
            return [self.symbol(anchor.path, anchor.symbol)]
        if anchor.symbol:
            return self.named(anchor.path, anchor.symbol)
        return self.lines(anchor.path, *anchor.lines) if anchor.lines else [self.file(anchor.path)]

    def _anchor(
        self, path: str, key: str, lines: tuple[int, int] | None, found: dict[str, str]
    ) -> Anchor:
        file, blob = self._code.parsed(path), self._code.blob(path)
        if blob is None:
            raise InputError(f"there is no file {path}")
        found[prints.PARTIAL] = "yes" if file and file.problem else ""
        kept = {name: value for name, value in found.items() if value}
        return Anchor(path, key, lines, self._code.commit, blob, kept)

    def _readable(self, path: str) -> Parsed:
        if file := self._code.parsed(path):
            return file
        if self._code.blob(path):
            raise InputError(f"{path} is not text, or is too large: name it without lines")
        raise InputError(f"there is no file {path}")

    def _only(self, name: str, found: list[tuple[str, str]]) -> list[Anchor]:
        found = [(path, key) for path, key in found if (path, key.rpartition(".")[0]) not in found]
        choices = sorted({f"{path}#{unnumbered(key)}" for path, key in found})
        if len(choices) > 1:
            more = ", …" * (len(choices) > _MOST_CHOICES_SHOWN)
            shown = ", ".join(choices[:_MOST_CHOICES_SHOWN])
            raise InputError(f"{name!r} is ambiguous: name one of {shown}{more}")
        return [self.symbol(path, key) for path, key in found]

    def _twins(self, file: Parsed, key: str, found: dict[str, str]) -> dict[str, str]:
        """So that a deleted symbol is not taken to have moved onto one, even with no history."""
        words, paths, reach = found[prints.WORDS].split(), [file.path], "file"
        for wider, more in (("", []), ("name", [name_in(key)])) if self._thorough else ():
            if (
                len(holding := self._code.holding([*words, *more], file.path))
                <= MOST_FILES_FOR_TWINS
            ):
                paths, reach = sorted({file.path, *holding}), wider
                break
        twins = [
            f"{path}#{each}"
            for path in paths
            if (other := self._code.parsed(path))
            for each in other.definitions
            if (path, each) != (file.path, key)
            and len(other.span(each)) == len(file.span(key))
            and is_copy(other, each, key, found[prints.CODE], recursive=True)
        ]
        return {prints.TWINS: "|".join(twins), prints.REACH: reach}

    def _copies_of_file(self, file: Parsed, found: dict[str, str]) -> dict[str, str]:
        """The other files that might be mistaken for the one that these lines moved to."""
        words = found[prints.WORDS].split()
        holding = self._code.holding(words, file.path) if self._thorough else None
        if holding is None or len(holding) > MOST_FILES_FOR_TWINS:
            return {prints.REACH: "file"}
        return {prints.TWINS: "|".join(f"{path}#" for path in holding if path != file.path)}

    def _callees(self, file: Parsed, key: str, lines: tuple[int, int]) -> dict[str, str]:
        found: dict[str, str] = {}
        calls = self._calls.made_in(file.path, lines) if self._thorough and file.root else []
        for path, callee in calls:
            other = self._readable(path)
            if (path, callee) == (file.path, key):
                found[prints.RECURSIVE] = "yes"
            elif path != file.path or not lines[0] <= other.definitions[callee].line <= lines[1]:
                span, blob = other.span(callee), self._code.blob(path) or ""
                marks = blob, signature_print(other, callee), other.fingerprint(span)
                blob, signature, code = (each[:SHORT] for each in marks)
                found.update([Callee(path, callee, blob, signature, code, str(len(span))).entry()])
        return found


def keys_named(file: Parsed, name: str) -> list[str]:
    dotted = re.sub(r"::|->", ".", name.removesuffix("()"))
    if "~" in dotted and dotted in file.definitions:
        return [dotted]
    keys = file.definitions
    return [key for key in keys if unnumbered(key) == dotted] or [
        key for key in keys if unnumbered(key).endswith(f".{dotted}")
    ]


def is_tiny(file: Parsed, key: str) -> bool:
    """Then an equal body says little: many constants are `= 30`."""
    return sum(file.tokens[n] not in SHAPE for n in file.span(key)) <= MOST_TOKENS_OF_A_TINY_SYMBOL


def predecessor(file: Parsed, key: str) -> str:
    parent = file.definitions[key].parent
    keys = [each.key for each in file.definitions.values() if each.parent == parent]
    return name_in(keys[keys.index(key) - 1]) if keys[0] != key else "-"


def _full_names(path: str, key: str) -> Iterator[str]:
    module = path.rpartition(".")[0]
    for place in (module, module.rpartition("/")[0]):
        yield f".{place.replace('/', '.')}.{unnumbered(key)}"


def _cover(file: Parsed, first: int, last: int) -> tuple[list[str], list[tuple[int, int]]]:
    """The definitions that the lines are about, and the runs of code outside any."""
    if not file.root:
        return [], [(first, last)]
    # A closing bracket alone does not make a range be about what it closes.
    span = file.on_lines(first, last)
    code = sorted({file.token_lines[n] for n in span if file.tokens[n].strip(b"\1\2)]};,")})
    code = [line for line in code if file.lines[line - 1].strip() != "end"]
    if not code:
        key = _introduced(file, last) or _around(file, first, last)
        return ([key], []) if key else ([], [(first, last)])
    extents = {key: file.lines_of(key) for key in _standing(file, first, last)}
    owners = {line: _owners(file, extents, line) for line in code}
    chosen = {key for keys in owners.values() for key in keys}
    outermost = [x for x in extents if x in chosen and not any(_holds(file, y, x) for y in chosen)]
    runs = [list(run) for is_owned, run in groupby(code, lambda x: bool(owners[x])) if not is_owned]
    return outermost, [(run[0], _run_end(file, run[-1], code, last)) for run in runs]


def _standing(file: Parsed, first: int, last: int) -> list[str]:
    near = (x for x in file.definitions.values() if x.end_line >= first)
    return [x.key for x in near if file.lines_of(x.key)[0] <= last and not file.is_local(x.key)]


def _owners(file: Parsed, extents: dict[str, tuple[int, int]], line: int) -> list[str]:
    """The innermost definitions on a line, and any that starts on it."""
    around = [key for key, (first, last) in extents.items() if first <= line <= last]
    return [
        key
        for key in around
        if extents[key][0] == line or not any(_holds(file, key, other) for other in around)
    ]


def _holds(file: Parsed, outer: str, inner: str) -> bool:
    one, other = file.definitions[outer], file.definitions[inner]
    if (one.start_byte, one.end_byte) == (other.start_byte, other.end_byte):
        return other.parent == outer
    return one.start_byte <= other.start_byte and other.end_byte <= one.end_byte


def _run_end(file: Parsed, line: int, code: list[int], last: int) -> int:
    """With the closing brackets that follow."""
    limit = next((each - 1 for each in code if each > line), last)
    return file.token_lines[file.on_lines(line, limit)[-1]]


def _around(file: Parsed, first: int, last: int) -> str | None:
    keys = _standing(file, first, last)
    return min(keys, key=lambda key: len(file.span(key)), default=None)


def _introduced(file: Parsed, last: int) -> str | None:
    """The definition that a comment stands right above."""
    after = file.on_lines(last + 1, len(file.lines))
    line = file.token_lines[after[0]] if after else 0
    if not line or not all(each.strip() for each in file.excerpt((last, line))):
        return None
    return next((x for x in _standing(file, line, line) if file.lines_of(x)[0] == line), None)
