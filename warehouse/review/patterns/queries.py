"""Reads a file of patterns, and matches it against a text."""

import re
from functools import lru_cache
from typing import NamedTuple, cast, get_args

from tree_sitter import Language, Query, QueryCursor, QueryError

from warehouse.errors import InputError
from warehouse.findings.model import Priority
from warehouse.graph.fingerprints import fingerprint_of
from warehouse.graph.languages.tagged.captures import MOST_DEPTH
from warehouse.graph.syntax import parser_for

CAPTURE = "finding"
_ROLES = {"code": ("source",), "tests": ("test",), "all": ("source", "test", "example")}
_PREDICATES = {
    *(
        f"{any_}{not_}{test}?"
        for any_ in ("", "any-")
        for not_ in ("", "not-")
        for test in ("eq", "match")
    ),
    *("any-of?", "not-any-of?", "set!"),
}
_PROSE = re.compile(r'"(?:\\.|[^"\\])*"|;.*')
_RULE = re.compile(r"[a-z][a-z0-9-]{0,59}")
_NAMING = re.compile(rf'#set!\s+"?rule"?\s+"?({_RULE.pattern})"?|{_PROSE.pattern}')


class PatternFile(NamedTuple):
    name: str
    text: str


class Pattern(NamedTuple):
    rule: str
    message: str
    priority: Priority
    roles: tuple[str, ...]  # Of the files that it applies to.


class Match(NamedTuple):
    pattern: Pattern
    first: int
    last: int
    shape: str  # The same wherever it stands, and however it is formatted.


@lru_cache(maxsize=128)
def compiled(file: PatternFile, grammar: str) -> tuple[Query, list[Pattern]]:
    try:
        query = Query(cast(Language, parser_for(grammar).language), file.text)
    except (QueryError, re.error) as error:
        # tree-sitter counts rows from 0.
        problem = re.sub(r"row (\d+)", lambda x: f"line {int(x[1]) + 1}", str(error))
        raise InputError(f"{file.name}: {problem}") from None
    # tree-sitter ignores a predicate that it does not know, so that the pattern matches too much.
    for name in re.findall(r"\(\s*#([\w-]+[?!]?)", _PROSE.sub("", file.text)):
        if name not in _PREDICATES:
            raise InputError(f"{file.name}: there is no predicate #{name}")
    return query, [_pattern(file, query, each) for each in range(query.pattern_count)]


def rules_named_in(text: str) -> set[str]:
    """Without compiling it, which only a worker may do with a team's file."""
    return set(filter(None, _NAMING.findall(text)))


def matches(file: PatternFile, grammar: str, text: str) -> list[Match]:
    query, patterns = compiled(file, grammar)
    source, cursor = text.encode(), QueryCursor(query)
    cursor.set_max_start_depth(MOST_DEPTH)
    found = {
        (node.byte_range, patterns[index].rule): (patterns[index], node)
        for index, captures in cursor.matches(parser_for(grammar).parse(source).root_node)
        for node in captures.get(CAPTURE, ())
    }
    return [
        Match(
            pattern, node.start_point[0] + 1, node.end_point[0] + 1, fingerprint_of(source, [node])
        )
        for pattern, node in (found[key] for key in sorted(found))
    ]


def _pattern(file: PatternFile, query: Query, index: int) -> Pattern:
    source, start = file.text.encode(), query.start_byte_for_pattern(index)
    written = source[start : query.end_byte_for_pattern(index)].decode()
    said = {"priority": "medium", "in": "code"} | {
        key: value or "" for key, value in query.pattern_settings(index).items()
    }
    unknown = ", ".join(sorted(said.keys() - {"rule", "message", "priority", "in"}))
    demands = (
        (
            re.search(rf"@{CAPTURE}(?![\w.-])", _PROSE.sub("", written)),
            f"needs a capture @{CAPTURE}",
        ),
        (not unknown, f"sets {unknown}, but may set only rule, message, priority and in"),
        (_RULE.fullmatch(said.get("rule", "")), 'needs a name, as in (#set! rule "no-print")'),
        (said.get("message", "").strip(), 'needs (#set! message "what is wrong")'),
        (said["priority"] in get_args(Priority), "needs a priority of high, medium or low"),
        (said["in"] in _ROLES, "may be in code, tests or all"),
    )
    for is_met, demand in demands:
        if not is_met:
            line = source.count(b"\n", 0, start) + 1
            raise InputError(f"{file.name}: the pattern at line {line} {demand}")
    priority = cast(Priority, said["priority"])
    return Pattern(said["rule"], said["message"], priority, _ROLES[said["in"]])
