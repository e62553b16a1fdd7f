"""Where X is defined."""

from warehouse.answers.answer import Answer
from warehouse.answers.exact.kind import Asked, Kind
from warehouse.answers.exact.reply import MOST_LISTED, Reply, code, prose
from warehouse.answers.exact.subjects import describe, subjects_of
from warehouse.graph.queries.graph import Graph
from warehouse.text.wording import counted

_QUOTED_LINES = 8
_MOST_DOC_CHARACTERS = 240
_DEFINED = "(defined|declared|implemented|located|lives|live|found)"
_DEFINITION = "(definition|def|declaration|implementation|source|location|signature)"


def _definition(graph: Graph, asked: Asked) -> Answer | None:
    [name] = asked.names
    found, reply = subjects_of(graph, name), Reply(graph)
    if not found[0].symbols and not name.is_code:
        return None  # "Where is logging?" asks about a topic more than for a file of that name.
    if len(found) > 1:
        reply.say(f"{code(name.text)} is defined in {counted(len(found), 'place')}:")
        reply.items([describe(reply, each) for each in found[:MOST_LISTED]], len(found))
        return reply.finish(None)
    [subject] = found
    if not subject.symbols:
        reply.say(f"That is the file {describe(reply, subject)}.")
        return reply.finish(subject.id)
    symbol, *overloads = subject.symbols
    place = reply.place(symbol.repo, symbol.path, symbol.line)
    article = "an" if symbol.kind[0] in "aeiou" else "a"
    cited = reply.cite_symbol(symbol, _QUOTED_LINES)
    reply.say(f"{subject.title} is {article} {symbol.kind}, defined at {place}{cited}.")
    if symbol.signature:
        reply.say(code(symbol.signature))
    if doc := prose(symbol.doc.partition("\n\n")[0]):
        is_long = len(doc) > _MOST_DOC_CHARACTERS
        reply.say(doc[:_MOST_DOC_CHARACTERS].rpartition(" ")[0] + " …" if is_long else doc)
    if overloads:
        reply.say(f"It has {counted(len(overloads), 'more definition')} there:")
        shown = overloads[:MOST_LISTED]
        lines = [code(each.signature or each.name) + reply.cite_symbol(each) for each in shown]
        reply.items(lines, len(overloads))
    return reply.finish(subject.id)


DEFINITION = Kind(
    _definition,
    f"X … {_DEFINED}",
    f"{_DEFINITION} (of |for )?X",
    f"X (s )?{_DEFINITION}",
    "(define|defines|declare|declares|implement|implements|contains|holds|locate) X$",
    "where (is |are |cani |(do|would|will) (i|we) )(for |of )?X( at| in)?$",
    "where X is$",
    "X where is it$",
    "(what|which) (is X in|has X)$",
    "in (what|which) is X$",
    "where (does|did) X (come|comes) from",
    "(go|jump|navigate) to X$",
    "^(can|could|i could) X$",  # "You" and "find" are filler.
    words="originally",
)
