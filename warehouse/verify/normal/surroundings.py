"""What a function depends on that changed too."""

from typing import NamedTuple

from tree_sitter import Node

from warehouse.verify.ir.code import Program
from warehouse.verify.sources import Subject


class Around(NamedTuple):
    changed: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()


def changed_around(old: Subject, new: Subject, programs: tuple[Program, ...] = ()) -> Around:
    covered = {x for p in programs for x in p.covers} - {x for p in programs for x in p.relies_on}
    before, after = (_rest(each, covered) for each in (old, new))
    others = [{p: t for p, t in x.sources.texts.items() if p != x.path} for x in (old, new)]
    return Around(() if before == after and others[0] == others[1] else ("the code around it",))


def _rest(subject: Subject, covered: set[str]) -> list[object]:
    def shape(node: Node) -> list[object]:
        name = node.child_by_field_name("name") or node.child_by_field_name("declarator")
        while name and (inner := name.child_by_field_name("declarator")):
            name = inner
        if node == subject.node or (name and (name.text or b"").decode() in covered):
            return []
        if not node.children:
            return [] if "comment" in node.type else [node.text]
        skipped = name if node.type == "class_declaration" else None
        return [inner for x in node.children if x != skipped and (inner := shape(x))]

    return shape(subject.sources.root(subject.path, subject.grammar))
