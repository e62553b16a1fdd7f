"""A syntax tree that can be rewritten."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field


@dataclass(eq=False, slots=True)
class Variable:
    uses: list["Term"] = field(default_factory=list)  # With those that declare it.
    declarations: int = 0
    keeps_name: bool = False  # Other code can see what it is called.


@dataclass(eq=False, slots=True)
class Term:
    kind: str
    children: list["Term"] = field(default_factory=list)
    text: str = ""  # Of a leaf.
    role: str = ""  # The grammar's field that it fills.
    start: int = 0
    end: int = 0
    line: int = 0
    is_token: bool = False  # A keyword or punctuation.
    parent: "Term | None" = None  # As read: tidying does not keep it current.
    variable: Variable | None = None

    def child(self, role: str) -> "Term | None":
        return next((each for each in self.children if each.role == role), None)

    @property
    def parts(self) -> list["Term"]:
        return [each for each in self.children if not each.is_token]

    @property
    def operator(self) -> str:
        return " ".join(each.kind for each in self.children if each.is_token)

    def walk(self) -> Iterator["Term"]:
        waiting = [self]
        while waiting:
            yield (term := waiting.pop())
            waiting.extend(reversed(term.children))

    def ancestors(self) -> Iterator["Term"]:
        term = self
        while term.parent:
            yield (term := term.parent)

    def is_at(self, places: Container[str]) -> bool:
        """A place is `parent.role`, or `parent.*` for any child."""
        kind = self.parent.kind if self.parent else ""
        return f"{kind}.{self.role}" in places or f"{kind}.*" in places

    def spelling(self) -> list[str]:
        return [each.text for each in self.walk() if not each.children]

    def playing(self, role: str) -> "Term":
        self.role = role
        return self


def words_in(text: str) -> set[str]:
    """With and without `$`, which is a letter only in some languages."""
    return {*re.findall(r"[\w$]+", text), *re.findall(r"\w+", text)}


def token(text: str) -> Term:
    return Term(text, text=text, is_token=True)


def verbatim(text: str) -> Term:
    """Code that is compared as it is written. Any word in it may be a variable."""
    return Term("verbatim", text=text)
