"""Seeded edits of any JavaScript, TypeScript or Go source: faults, and harmless ones."""

import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node
from tree_sitter_language_pack import get_parser

GRAMMARS = {".js": "javascript", ".ts": "typescript", ".go": "go"}
SWAPS = {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "&&": "||", "||": "&&"}
SWAPS |= {"<": ">=", ">": "<=", "<=": "<", ">=": ">", "+": "-", "-": "+", "*": "/", "/": "*"}
NUMBERS = {"number", "int_literal"}
STRINGS = {"string", "interpreted_string_literal"}
STATEMENTS = {"expression_statement", "assignment_statement", "inc_statement", "dec_statement"}
IMPORTS = {"import_statement", "import_declaration", "export_clause", "literal_type"}
BODIES = {"statement_block", "block", "arrow_function"}
PARAMETERS = {"formal_parameters"}


class Edit(NamedTuple):
    kind: str
    path: str
    line: int
    start: int
    end: int
    text: str

    def apply(self, repo: Path) -> None:
        old = (repo / self.path).read_bytes()
        (repo / self.path).write_bytes(old[: self.start] + self.text.encode() + old[self.end :])


def faults(repo: Path, paths: list[str], seed: int) -> list[Edit]:
    """Every possible fault, shuffled, with the kinds taking turns."""
    return _in_turns([edit for path in paths for edit in _edits(repo, path, _faults)], seed)


def harmless_edits(repo: Path, paths: list[str], seed: int) -> list[Edit]:
    return _in_turns([edit for path in paths for edit in _edits(repo, path, _harmless)], seed)


def _in_turns(edits: list[Edit], seed: int) -> list[Edit]:
    random.Random(seed).shuffle(edits)
    by_kind = defaultdict(list)
    for edit in edits:
        by_kind[edit.kind].append(edit)
    rounds = zip_longest(*(by_kind[kind] for kind in sorted(by_kind)))
    return [edit for each in rounds for edit in each if edit]


def _edits(repo: Path, path: str, rule) -> Iterator[Edit]:
    root = get_parser(GRAMMARS[Path(path).suffix]).parse((repo / path).read_bytes()).root_node
    pending = [(root, frozenset())]
    while pending:
        node, around = pending.pop()
        for kind, at, text in rule(node, around):
            yield Edit(kind, path, at.start_point[0] + 1, at.start_byte, at.end_byte, text)
        if node.type not in IMPORTS:
            pending += ((child, around | {node.type}) for child in node.children)


def _faults(node: Node, around: frozenset[str]) -> Iterator[tuple[str, Node, str]]:
    field = node.child_by_field_name
    place = "default" if around & PARAMETERS else None if around & BODIES else "module value"
    if node.type == "binary_expression" and (swap := SWAPS.get(field("operator").type)):
        yield place or "operator", field("operator"), swap
    elif node.type in NUMBERS and node.text.isdigit():
        yield place or "constant", node, str(int(node.text) + 1)
    elif node.type in ("true", "false"):
        yield place or "constant", node, "false" if node.type == "true" else "true"
    elif node.type in STRINGS and node.parent.type != "export_statement":
        yield place or "string", node, f"{node.text[:-1].decode()}X{node.text[-1:].decode()}"
    elif node.type == "assignment_pattern" and place == "default":
        yield place, field("right"), "null"
    elif node.type == "if_statement":
        condition = field("condition")
        yield "condition", condition, f"(!({condition.text.decode()}))"
    elif node.type in STATEMENTS and node.parent.type != "for_clause":
        yield "deletion", node, ";"
    elif node.type == "export_statement" and field("source"):
        yield "re-export", node, ""


def _harmless(node: Node, around: frozenset[str]) -> Iterator[tuple[str, Node, str]]:
    if node.type == "{" and node.parent.type in BODIES:
        yield "comment", node, "{ // A remark.\n"
        yield "formatting", node, "{\n\n\t"
