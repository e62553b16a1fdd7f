"""Plants dead functions of several kinds, at places that a seed chooses."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

KINDS = ("function", "method", "recursive", "in a comment", "namesake", "calls live code")
_VERBS = ("load", "merge", "render", "split", "check", "build", "find", "update", "parse", "get")
_NOUNS = ("edge", "token", "cache", "weight", "name", "range", "state", "key", "index", "value")
_ENDS = ("list", "once", "pair", "slow", "text", "map")


class Planted(NamedTuple):
    kind: str
    path: str
    name: str


class Python:
    comment = "#"

    def name(self, words: tuple[str, ...]) -> str:
        return "_" + "_".join(words)

    def function(self, name: str, callee: str) -> str:
        return f"\n\ndef {name}(x):\n    if x:\n        return {callee}(x)\n    return x\n"

    def private_functions(self, text: str) -> list[str]:
        return re.findall(r"(?m)^def (_[a-z]\w*)\(", text)

    def with_each_method(self, text: str, name: str) -> Iterator[str]:
        lines = text.splitlines(keepends=True)
        for node in ast.parse(text).body:
            if isinstance(node, ast.ClassDef):
                method = f"\n    def {name}(self, x):\n        return [self, x]\n"
                yield "".join([*lines[: node.end_lineno], method, *lines[node.end_lineno :]])

    def scope(self, path: str) -> str:
        return path


class Go:
    comment = "//"

    def name(self, words: tuple[str, ...]) -> str:
        return words[0] + "".join(map(str.title, words[1:]))

    def function(self, name: str, callee: str) -> str:
        use = f"{name}(x - 1)" if callee == name else f"_ = {callee}"
        return f"\nfunc {name}(x int) {{\n\tif x > 0 {{\n\t\t{use}\n\t}}\n}}\n"

    def private_functions(self, text: str) -> list[str]:
        return re.findall(r"(?m)^func (?!init|main)([a-z]\w*)\(", text)

    def with_each_method(self, text: str, name: str) -> Iterator[str]:
        for owner in re.findall(r"(?m)^type (\w+) struct", text):
            yield f"{text}\nfunc (r *{owner}) {name}(x int) int {{\n\treturn x + 1\n}}\n"

    def scope(self, path: str) -> str:
        return str(Path(path).parent)


def plant(repo: Path, paths: list[str], language: str, count: int, seed: int) -> list[Planted]:
    random, style = Random(seed), {"python": Python, "go": Go}[language]()
    texts = {path: (repo / path).read_text() for path in paths}
    private = {path: style.private_functions(text) for path, text in texts.items()}
    words = [(verb, noun, end) for verb in _VERBS for noun in _NOUNS for end in _ENDS]
    planted = []
    for number, chosen in enumerate(random.sample(words, count)):
        kind, name, path = KINDS[number % len(KINDS)], style.name(chosen), random.choice(paths)
        callee = "str" if language == "python" else "x"
        if kind == "namesake":  # Of a real function that is used elsewhere.
            taken = {each.name for each in planted}
            pairs = [(x, each) for x in paths for each in private[x] if each not in taken]
            home, name = random.choice(pairs)
            apart = [x for x in paths if style.scope(x) != style.scope(home)]
            if free := [x for x in apart if not _is_named_near(name, x, texts, style)]:
                path = random.choice(free)
            else:  # One package has room for a namesake only as a method.
                kind = "namesake method"
        if kind.endswith("method"):
            edits = [(x, new) for x in paths for new in style.with_each_method(texts[x], name)]
            path, edited = random.choice(edits)
            texts[path] = edited
        else:
            if kind == "calls live code":
                path = random.choice([each for each in paths if private[each]])
                callee = random.choice(private[path])
            texts[path] += style.function(name, name if kind == "recursive" else callee)
        if kind == "in a comment":
            texts[random.choice(paths)] += f"\n{style.comment} This once went through {name}.\n"
        planted.append(Planted(kind, path, name))
    for path, text in texts.items():
        (repo / path).write_text(text)
    return planted


def _is_named_near(name: str, path: str, texts: dict[str, str], style: Python | Go) -> bool:
    return any(name in text for x, text in texts.items() if style.scope(x) == style.scope(path))
