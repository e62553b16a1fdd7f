"""The functions of a file, and which of two versions belong together."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph.extraction import extract
from warehouse.graph.facts import Definition
from warehouse.graph.languages import Language
from warehouse.verify.sources import Sources, Subject

_FUNCTIONS = {
    *("function_definition", "function_declaration", "generator_function_declaration"),
    *("function_expression", "generator_function", "arrow_function", "function_item"),
    *("method_definition", "method_declaration", "constructor_declaration"),
    "compact_constructor_declaration",
}
_ANY_FUNCTIONS = {*_FUNCTIONS, "lambda", "lambda_expression", "func_literal", "closure_expression"}
# Between a definition's name and the function that it is given.
_WRAPPERS = {
    *("decorated_definition", "export_statement", "template_declaration", "expression_statement"),
    *("lexical_declaration", "variable_declaration", "variable_declarator", "pair"),
    *("assignment_expression", "field_definition", "public_field_definition"),
}


class Found(NamedTuple):
    definition: Definition
    subject: Subject
    is_local: bool  # Inside another function, whose verdict covers it.
    text: str  # With its decorators.


def functions_in(sources: Sources, path: str, language: Language) -> list[Found]:
    root, found = sources.root(path, language.grammar), []
    source = sources.texts[path].encode()
    shown = (
        x for x in extract(language, sources.texts[path]).definitions if "hidden" not in x.flags
    )
    named = [(each, node) for each in shown if (node := _function_of(root, each))]
    nodes = {node for _, node in named}
    for each, node in named:
        subject = Subject(sources, path, language.grammar, node)
        text = source[each.start_byte : each.end_byte].decode(errors="replace")
        found.append(Found(each, subject, not nodes.isdisjoint(_around(node)), text))
    return found


def unnamed_functions(root: Node, named: list[Found]) -> Counter[tuple[bytes | None, ...]]:
    """The tokens of each outermost function that gets no verdict, without those that get one."""
    covered = {each.subject.node for each in named}
    tokens: dict[Node, list[bytes | None]] = defaultdict(list)
    waiting: list[tuple[Node, Node | None]] = [(root, None)]
    while waiting:
        node, outer = waiting.pop()
        if node in covered or node.type.endswith("comment"):
            continue
        if not outer and node.type in _ANY_FUNCTIONS and node.child_by_field_name("body"):
            outer = node
        if outer and (not node.child_count or "string" in node.type):
            tokens[outer].append(node.text)
        else:
            waiting += [(x, outer) for x in node.children]
    return Counter(map(tuple, tokens.values()))


def paired(old: list[Found], new: list[Found]) -> Iterator[tuple[Found | None, Found | None]]:
    """By name. Overloads are matched by their signatures first, then in order."""
    unmatched: dict[str, list[Found]] = defaultdict(list)
    renamed = _renamed_class(old, new)
    for each in old:
        parts = each.definition.qualified_name.split(".")
        unmatched[".".join(renamed.get(part, part) for part in parts)].append(each)
    matches: dict[int, Found] = {}
    for is_strict in (True, False):
        for position, each in enumerate(new):
            namesakes = unmatched[each.definition.qualified_name]
            for at, other in enumerate(namesakes if position not in matches else ()):
                if not is_strict or other.definition.signature == each.definition.signature:
                    matches[position] = namesakes.pop(at)
                    break
    yield from ((matches.get(position), each) for position, each in enumerate(new))
    yield from ((each, None) for namesakes in unmatched.values() for each in namesakes)


def _renamed_class(old: list[Found], new: list[Found]) -> dict[str, str]:
    """Java names a class after its file, so two copies of a file have two names for it."""
    was, now = (
        {x.definition.qualified_name.partition(".")[0] for x in side if x.subject.grammar == "java"}
        for side in (old, new)
    )
    gone, come = was - now, now - was
    return {gone.pop(): come.pop()} if len(gone) == len(come) == 1 else {}


def _function_of(root: Node, definition: Definition) -> Node | None:
    node = root.descendant_for_byte_range(definition.start_byte, definition.end_byte)
    while node and node.type not in _FUNCTIONS:
        inner = (x for x in node.named_children if x.type in _FUNCTIONS or x.type in _WRAPPERS)
        is_passed = node.type in _WRAPPERS or node.byte_range[0] < definition.start_byte
        holds = (x for x in inner if definition.start_byte < x.end_byte <= definition.end_byte)
        node = next(holds, None) if is_passed or node == root else None
    if not node or node.start_byte < definition.start_byte or not node.child_by_field_name("body"):
        return None
    return node


def _around(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node
