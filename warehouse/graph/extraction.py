"""From a file's text to its facts, within limits."""

import sys

from warehouse.graph.facts import Facts
from warehouse.graph.languages import Language
from warehouse.graph.syntax import first_error_line

MOST_PARSED_BYTES = 1 << 20
MINIFIED_LINE_BYTES = 1000  # The mean length of a line, in a file of at least ten times that.
STACK_FRAMES = 3000  # About a thousand levels of nesting.


def extract(language: Language, text: str) -> Facts:
    source = text.encode()
    if len(source) > MOST_PARSED_BYTES:
        return Facts(problem="over 1 MiB: searchable as text only")
    if len(source) > MINIFIED_LINE_BYTES * max(10, source.count(b"\n") + 1):
        return Facts(problem="minified: searchable as text only")
    sys.setrecursionlimit(max(STACK_FRAMES, sys.getrecursionlimit()))
    lowering = language.rules().lowering(language.grammar, source)
    root = lowering.parse()
    facts = lowering.lower(root)
    if root.has_error and not facts.problem:
        facts.problem = f"syntax error at line {first_error_line(root)}"
    return facts
