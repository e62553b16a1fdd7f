"""Which statements of a function an edit touches."""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher

from tree_sitter import Node

from warehouse.graph.fingerprints import fingerprint_of
from warehouse.graph.syntax import text_of
from warehouse.selection.languages.python.syntax import (
    IMPORTS,
    bare,
    descendants,
    imported,
    lines_of,
    statements,
)

# These compile to nothing, or may, so coverage does not see them run.
_SILENT = {"global_statement", "nonlocal_statement", "pass_statement", "ellipsis"}
_BINDERS = {
    "assignment": "left",
    "augmented_assignment": "left",
    "for_statement": "left",
    "named_expression": "name",
    "as_pattern": "alias",
    "function_definition": "name",
    "class_definition": "name",
}


class Sides:
    """The two texts of a changed file."""

    def __init__(self, old: str, new: str) -> None:
        self._sources = old.encode(), new.encode()

    def differ(self, old: Sequence[Node], new: Sequence[Node]) -> bool:
        if [each.text for each in old] == [each.text for each in new] and all(
            a.start_point[1] == b.start_point[1] for a, b in zip(old, new, strict=True)
        ):
            return False
        return fingerprint_of(self._sources[0], old) != fingerprint_of(self._sources[1], new)

    def edits(
        self, old: Sequence[Node], new: Sequence[Node]
    ) -> Iterator[tuple[int, int, int, int]]:
        """The ranges of old and of new statements that differ."""
        before, after = (
            [fingerprint_of(source, [each]) for each in nodes]
            for source, nodes in zip(self._sources, (old, new), strict=True)
        )
        for what, *ranges in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            if what != "equal":
                yield ranges[0], ranges[1], ranges[2], ranges[3]


def header(compound: Node) -> list[Node]:
    """All of a statement or clause that comes before its block, decorators included."""
    inner = bare(compound)
    parts = [*(compound.children[:-1] if inner != compound else ()), *inner.children]
    parts = [each for each in parts if not each.is_extra]
    return parts[: next((n for n, x in enumerate(parts) if x.type == "block"), len(parts))]


def clauses(statement: Node) -> list[tuple[Node, Node]]:
    """Each clause of a compound statement, with its block."""
    found = []
    for child in bare(statement).named_children:
        if child.type == "block":
            found.append((statement, child))
        elif child.type.endswith("_clause") and child.type != "with_clause":
            found += clauses(child)
    return found


def paired_blocks(sides: Sides, old: Node, new: Node) -> list[tuple[Node, Node]] | None:
    """The blocks of two compound statements that differ only inside their blocks."""
    before, after = clauses(old), clauses(new)
    if not before or len(before) != len(after):
        return None
    pairs = list(zip(before, after, strict=True))
    if any(sides.differ(header(a), header(b)) for (a, _), (b, _) in pairs):
        return None
    return [(a, b) for (_, a), (_, b) in pairs]


def changed_lines(sides: Sides, old: Node, new: Node) -> Iterator[tuple[int, int]]:
    """Spans of the old function, one of which runs in any call that the edit can affect."""
    before, after = (each.child_by_field_name("body") for each in (old, new))
    if before and after and not _changes_throughout(old, new):
        yield from _changed_in_block(sides, before, after, lines_of(old))
    else:
        yield lines_of(before or old)


def _changed_in_block(
    sides: Sides, old: Node, new: Node, around: tuple[int, int]
) -> Iterator[tuple[int, int]]:
    before, after = statements(old), statements(new)
    for start, stop, new_start, new_stop in sides.edits(before, after):
        if stop - start != new_stop - new_start:
            # Whatever reaches an inserted statement has started the one before it.
            touched = before[start:stop] or before[max(0, start - 1) :][:1]
            yield _span(touched, around)
            continue
        for was, now in zip(before[start:stop], after[new_start:new_stop], strict=True):
            blocks = paired_blocks(sides, was, now)
            if blocks and bare(was).type == "function_definition":
                yield from changed_lines(sides, bare(was), bare(now))
            elif blocks:
                for a, b in blocks:
                    yield from _changed_in_block(sides, a, b, lines_of(was))
            else:
                yield _span([was], around)


def _span(touched: Sequence[Node], around: tuple[int, int]) -> tuple[int, int]:
    if not touched or _is_silent(bare(touched[0])):
        return around
    return lines_of(touched[0])[0], lines_of(touched[-1])[1]


def _is_silent(node: Node) -> bool:
    is_declaration = node.type == "assignment" and not node.child_by_field_name("right")
    return node.type in _SILENT or is_declaration or node.type == "case_clause"


def _changes_throughout(old: Node, new: Node) -> bool:
    """A `yield`, or a name that becomes or stops being local, affects lines that it is not on."""
    before, after = (list(descendants(each, into_definitions=False)) for each in (old, new))

    def differ(read: Callable[[list[Node]], set[str]]) -> set[str]:
        return read(before) ^ read(after)

    still_read = {text_of(x) for x in descendants(old) if x.type == "identifier"}
    still_read &= {text_of(x) for x in descendants(new) if x.type == "identifier"}
    newly_local = (_bound(after) - _bound(before)) & still_read
    return bool(differ(_scope_marks) or newly_local)


def _scope_marks(nodes: list[Node]) -> set[str]:
    marks = {"yield" for each in nodes if each.type == "yield"}
    return marks | {
        text_of(x) for x in nodes if x.type in ("global_statement", "nonlocal_statement")
    }


def _bound(nodes: list[Node]) -> set[str]:
    names: set[str] = set()
    for node in nodes:
        if node.type in IMPORTS:
            names.update(name.partition(".")[0] for name in imported(node))
        elif node.type == "parameters":
            names.update(text_of(x) for x in descendants(node) if x.type == "identifier")
        elif node.type in _BINDERS:
            target = node.child_by_field_name(_BINDERS[node.type])
            if target and target.type not in ("attribute", "subscript"):
                inside = (target, *descendants(target))
                names.update(text_of(x) for x in inside if x.type == "identifier")
    return names


def statement_at(function: Node, line: int) -> tuple[int, int] | None:
    """The lines of the simple statement, or of the header, that holds `line`."""
    body = function.child_by_field_name("body")
    if not body or line < lines_of(body)[0]:
        return None
    span, blocks = lines_of(body), [body]
    while blocks:
        holding = (x for b in blocks for x in statements(b) if lines_of(x)[0] <= line)
        statement = next((x for x in holding if line <= lines_of(x)[1]), None)
        if not statement or _is_silent(bare(statement)):
            break
        span, blocks = lines_of(statement), [block for _, block in clauses(statement)]
        if blocks and line < lines_of(blocks[0])[0]:
            return span[0], lines_of(header(statement)[-1])[1]
    return span
