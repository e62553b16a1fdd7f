"""What extends, implements or overrides X, and what X does."""

from warehouse.answers.answer import Answer
from warehouse.answers.exact.kind import Asked, Kind
from warehouse.answers.exact.reply import MOST_LISTED, Reply
from warehouse.answers.exact.subjects import DATA_KINDS, Subject, describe, subject_of
from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.text.wording import counted

_EXTENDS = (
    "(subclass|subclasses|subclassing|inherit|inherits|inheriting|extend|extends|extending"
    "|derive|derives|deriving|implement|implements|implementing|override|overrides|overriding)"
)
_EXTENDED = "(subclassed|inherited|extended|overridden)"
_HEIRS = "(subclasses|subtypes|implementations|implementers|implementors|overrides|descendants)"
_BASES = "(superclass|superclasses|supertypes|bases)"


def _derived(graph: Graph, asked: Asked) -> Answer | None:
    from warehouse.graph.queries.details import details

    subject = subject_of(graph, asked.names[0])
    if not subject.symbols or not asked.words.isdisjoint(("file", "module")):
        return None
    direct = details(graph, subject.id).derived
    if not direct and any(word.startswith("implement") for word in asked.words):
        return None  # Then it asks where X is defined.
    reply = Reply(graph)
    title = subject.title + subject.cite(reply)
    is_member = subject.symbols[0].kind in (*FUNCTION_KINDS, *DATA_KINDS)
    verb, noun = ("overridden", "definition") if is_member else ("extended", "type")
    if not direct:
        reply.say(f"{title} is not {verb} anywhere in the indexed code.")
        return reply.finish(subject.id)
    verb = "implemented" if subject.symbols[0].kind in ("interface", "trait") else verb
    _list(graph, reply, f"{title} is {verb} by {counted(len(direct), noun)}:", direct)
    if further := _further(graph, direct):
        _list(graph, reply, f"And through those, by {len(further):,} more:", further)
    return reply.finish(subject.id)


def _further(graph: Graph, direct: list[Symbol]) -> list[Symbol]:
    seen = dict.fromkeys(each.node for each in direct)
    newest = set(seen)
    while newest:
        edges = graph.edges.into(newest, ["inherit"])
        newest = {edge.origin for edge in edges if not edge.doubt} - seen.keys()
        seen |= dict.fromkeys(sorted(newest))
    return list(graph.symbols(seen).values())[len(direct) :]


def _bases(graph: Graph, asked: Asked) -> Answer | None:
    from warehouse.graph.queries.details import details

    subject = subject_of(graph, asked.names[0])
    if not subject.symbols:
        return None
    reply = Reply(graph)
    title = subject.title + subject.cite(reply)
    verb = "overrides" if subject.symbols[0].kind in (*FUNCTION_KINDS, *DATA_KINDS) else "extends"
    if bases := details(graph, subject.id).bases:
        _list(graph, reply, f"In the indexed code, {title} {verb}:", bases)
    else:
        reply.say(f"{title} {verb} nothing in the indexed code.")
    return reply.finish(subject.id)


def _list(graph: Graph, reply: Reply, lead: str, symbols: list[Symbol]) -> None:
    shown = sorted(symbols, key=lambda each: each.node[:2] in graph.test_files)[:MOST_LISTED]
    reply.say(lead)
    reply.items([describe(reply, Subject(x.repo, x.path, [x])) for x in shown], len(symbols))


DERIVED = Kind(
    _derived,
    f"(what|which|who|anything|anyone|that) (is |are )?{_EXTENDS} (from )?X",
    f"X (is |gets )?{_EXTENDED}",
    f"{_HEIRS} (of|for) X",
    f"X (s |have |has )?{_HEIRS}$",
    words="types structs",
)
BASES = Kind(
    _bases,
    f"(what|which) (does|do) X {_EXTENDS}",
    f"{_BASES} of X",
    f"X s {_BASES}",
)
