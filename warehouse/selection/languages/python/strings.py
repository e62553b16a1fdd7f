"""Names inside strings: patch targets, plug-ins, `getattr`, templates and generated code."""

import re
from collections import defaultdict
from collections.abc import Iterator

from warehouse.selection.code import Code

_Places = list[tuple[str, int]]

_TOKEN = re.compile(
    r"""\#[^\n]*
      | \"\"\"(?:[^"\\]++|\\.|"(?!""))*+\"\"\" | '''(?:[^'\\]++|\\.|'(?!''))*+'''
      | "(?:[^"\\\n]++|\\.)*+" | '(?:[^'\\\n]++|\\.)*+'""",
    re.VERBOSE | re.DOTALL,
)
_DOTTED = re.compile(r"\.*[A-Za-z_]\w*(?:[.:][A-Za-z_]\w*)*\.?")
_IN_CODE = re.compile(r"(?<=\.)[A-Za-z_]\w*|[A-Za-z_]\w*(?=\()")
_PREFIX = re.compile(r"([A-Za-z_]\w*?_)(?:\{[^}]*\}\w*|%s\w*|)")
_SUFFIX = re.compile(r"(?:\{[^}]*\}|%s)(_\w+)")
_DYNAMIC_IMPORT = re.compile(r"import_module\(|__import__\(|iter_modules\(|walk_packages\(")
_EXPORTS = re.compile(r"^\s*(__all__|__slots__)\b[^\[(\n]*[\[(][^\])]*", re.MULTILINE)


class Strings:
    def __init__(self, code: Code) -> None:
        self.whole: dict[str, _Places] = defaultdict(list)  # Strings that are one bare name.
        self.dotted: dict[str, list[tuple[str, int, str]]] = defaultdict(list)  # By each part.
        self.in_code: dict[str, _Places] = defaultdict(list)  # As in "loop.index" or "escape(".
        self.importing: _Places = []  # Lines that import a module whose name they are given.
        self._affixes: dict[str, _Places] = defaultdict(list)
        for path, text in code.texts([x for x in code.roles if x.endswith(".py")]).items():
            for line, content in _strings(text):
                self._add(path, line, content)
            for found in _DYNAMIC_IMPORT.finditer(text):
                self.importing.append((path, text.count("\n", 0, found.start()) + 1))

    def building(self, name: str) -> Iterator[tuple[str, int]]:
        """The strings from which `name` could be built, as with f"visit_{kind}"."""
        for cut in (n for n, character in enumerate(name) if character == "_" and n):
            yield from self._affixes.get(f"{name[: cut + 1]}*", ())
            yield from self._affixes.get(f"*{name[cut:]}", ())

    def _add(self, path: str, line: int, content: str) -> None:
        if found := _PREFIX.fullmatch(content):
            self._affixes[f"{found[1]}*"].append((path, line))
        elif found := _SUFFIX.fullmatch(content):
            self._affixes[f"*{found[1]}"].append((path, line))
        if content.isidentifier():
            self.whole[content].append((path, line))
        elif _DOTTED.fullmatch(start := re.split(r"[{%]", content, maxsplit=1)[0]):
            for part in set(re.findall(r"\w+", start)):
                self.dotted[part].append((path, line, content))
        for word in set(_IN_CODE.findall(content)):
            self.in_code[word].append((path, line))


def _strings(text: str) -> Iterator[tuple[int, str]]:
    exports = [range(*found.span()) for found in _EXPORTS.finditer(text)]
    line, position = 1, 0
    for found in _TOKEN.finditer(text):
        start = found.start()
        if found[0][0] != "#" and not any(start in each for each in exports):
            line += text.count("\n", position, start)
            position = start
            if not _is_docstring(text, found):
                yield line, found[0].strip("\"'")


def _is_docstring(text: str, found: re.Match[str]) -> bool:
    if not found[0].startswith(('"""', "'''")):
        return False
    before, _, indent = text[max(0, found.start() - 200) : found.start()].rpartition("\n")
    is_continued = before.rstrip().endswith(("(", ",", "[", "{", "\\", "+", "="))
    return not indent.strip(" \trRuU") and not is_continued
