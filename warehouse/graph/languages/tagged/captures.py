"""Runs a language's query. The lowering sees a tree only through the names it captures.

Each pattern gives one node a role, and may name parts of it. Of two roles for a node the earlier
pattern's wins, and patterns that agree on a role pool their parts.

    define.KIND     name, parameters, base, aliased, receiver, outside, label, is.FLAG
    namespace       name, body (without one it lasts to the end of the file)
    extension       receiver, base: a block of members for a type that is declared elsewhere
    statics         a block whose functions belong to the class itself
    mixin           base
    annotation      label: it belongs to the next definition
    import          target, alias, is.wildcard, is.global
    import_group    target: a prefix for the imports inside
    include         target, is.relative: a file
    submodule       name, target: a file that is bound to a name
    block, binding  value, pattern; only a block ends the life of its locals
    parameter       pattern, shape (its type), is.optional, is.variadic
    type_parameter
    call            callee, arguments (a list), argument (one more), is.macro, is.construction,
                    is.again (`super(…)`); or of and name in place of the callee
    member, path    of, name: `a.b` and `a::b`
    send            is.explicit (no local hides it): a name that is called by being mentioned
    read, type, dotted, this, this_type, super
    wrapper, pointer  inner, parameters: what stands around a name
    expansion       tokens that may well be code
    skip

A definition keeps its flags, for the rules. These also change how it is recorded:

    global, transparent  it is bound at the top of the file; its members are bound beside it too
    prototype, abstract  it stands for a definition elsewhere; or it has no body, and does not
    open, extensible     its members and bases, or its bases alone, may come from other files
    namespace, executed  a module without instances; a class whose body runs with itself as `this`
    unlisted, titled     no name leads to it; its name is prose
    detached, extension  its receiver only groups it; it is imported apart from its receiver
    outermost            it cannot be inside a function
"""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tree_sitter import Language, Node, Query, QueryCursor

from warehouse.graph.syntax import parser_for

MOST_DEPTH = 400  # Matching slows down with the square of the depth.
_PARTS = {
    *("name", "parameters", "base", "aliased", "receiver", "outside", "label", "body"),
    *("target", "alias", "value", "pattern", "shape", "callee", "arguments", "argument"),
    *("of", "inner"),
}


@dataclass(slots=True)
class Mark:
    role: str
    parts: dict[str, list[Node]] = field(default_factory=dict)

    def one(self, part: str) -> Node | None:
        return self.parts[part][0] if part in self.parts else None

    def all(self, part: str) -> list[Node]:
        return sorted(set(self.parts.get(part, ())), key=lambda node: node.start_byte)

    def has(self, flag: str) -> bool:
        return f"is.{flag}" in self.parts

    def flags(self) -> tuple[str, ...]:
        return tuple(sorted(part[3:] for part in self.parts if part.startswith("is.")))


def marks_in(root: Node, grammar: str, queries: tuple[str, ...]) -> dict[int, Mark]:
    """By node id."""
    query, roles = _compiled(grammar, queries)
    cursor = QueryCursor(query)
    cursor.set_max_start_depth(MOST_DEPTH)
    marks: dict[int, Mark] = {}
    for _, captures in sorted(cursor.matches(root), key=lambda match: match[0]):
        for role in roles.intersection(captures):
            for node in captures[role]:
                mark = marks.setdefault(node.id, Mark(role))
                for part, nodes in captures.items() if mark.role == role else ():
                    mark.parts.setdefault(part, []).extend(nodes)
    return marks


def language_for(grammar: str) -> Language:
    language = parser_for(grammar).language
    assert language
    return language


@cache
def _compiled(grammar: str, queries: tuple[str, ...]) -> tuple[Query, frozenset[str]]:
    patterns = "".join(Path(__file__).with_name(name).read_text() for name in queries)
    query = Query(language_for(grammar), patterns)
    names = map(query.capture_name, range(query.capture_count))
    return query, frozenset(x for x in names if x not in _PARTS and not x.startswith(("is.", "_")))
