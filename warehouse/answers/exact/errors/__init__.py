"""Questions about errors in production. What answers them is imported only when one is asked."""

import re

from warehouse.answers.answer import Answer
from warehouse.answers.exact.kind import Asked, Kind
from warehouse.answers.exact.words import FILLER, LOADED
from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import Snapshot

_ERRORS = "(errors|exceptions|crashes|issues|failures|bugs|problems|alerts|regressions)"
_ERROR = "(error|exception|crash|issue|failure|bug|problem)"
_FAILING = "(failing|crashing|erroring|broken|breaking|throwing|blowing|dying|on fire)"
_FAILS = "(fails|crashes|errors|fail|crash|failed|crashed|errored|blew)"
_LIVE = "(production|prod|sentry|live)"
_RANKED = "(top|worst|biggest|common|frequent|noisiest|loudest|new|newest|latest|recent|pressing)"
_OPEN = "(open|unresolved|known|outstanding|active)"
_IN = "(in|on|at|for|from|under|with|of|about|to|affect|affecting|hit|hitting|involve|involving)"
_WORDS = (
    f"{_LIVE} {_RANKED} {_OPEN} {_ERRORS} most seeing seen happening happen happened occurring"
    " occur keeps keep users customers people reported reports report related coming come moment"
    " having hitting hit affecting affect affects say says flow page service endpoint route api"
    " feature area lots lot many serious important urgent"
)


def answer_from(snapshot: Snapshot, asked: Asked, graph: Graph | None = None) -> Answer | None:
    """Without a graph, a name is only looked for in the errors' own text."""
    if not any(each.kind == "sentry" for each in snapshot.manifests.values()):
        text = "I have no errors to answer that from. Add them with `lorehouse add sentry`."
        is_plain = "sentry" in asked.words and not asked.names
        return Answer(False, text, [], [], "records") if is_plain else None
    from warehouse.answers.exact.errors.listing import answer

    return answer(snapshot, graph, asked)


ERRORS = Kind(
    lambda graph, asked: answer_from(graph.snapshot, asked, graph),
    # Of one part of the code.
    f"(what|which|anything|something|why) … ({_FAILING}|{_FAILS}) … {_IN} X",
    "(what|anything|something) … wrong … (in|with|on) X",
    f"{_ERRORS} … {_IN} X",
    f"({_RANKED}|{_OPEN}|{_LIVE}|there) {_ERROR} … {_IN} X",
    f"(why|how come) … X … ({_FAILING}|{_FAILS})",
    f"(is|are|has|does|did) X … ({_FAILING}|{_FAILS})",
    f"X (is|are|keeps|keep) {_FAILING}( … why)?",
    f"(does|do|is|has|are) X (have|having|had|got|getting|seeing|causing) … {_ERRORS}",
    f"{_ERRORS} (does|do|is|has|are) X (have|having|had|getting|seeing|causing|throwing|hitting)",
    f"({_RANKED}|{_OPEN}|{_LIVE}|there|which|what are|X s) (X )?{_ERRORS}",
    f"X {_ERRORS} … {_LIVE}",
    f"sentry … {_IN} X",
    # Of everything.
    f"({_RANKED}|{_OPEN}|{_LIVE}) ({_ERRORS}|{_ERROR})",
    f"({_ERRORS}|{_ERROR}) … ({_LIVE}|{_OPEN}|most|seeing|happening|hitting|getting|having|new)",
    f"(what|anything|something) … ({_FAILING}|{_FAILS}|wrong) … {_LIVE}",
    f"(what|anything|something) (is |keeps )?{_FAILING}( most)?$",
    f"(is|why is) {_LIVE} {_FAILING}",
    "(what|anything) … in sentry",
    "(there|were there|which|we have|we had) (errors|exceptions|crashes)( (do|did) we have)?$",
    "^(errors|exceptions|crashes)$",
    words=_WORDS,
    dated=True,
)

_OWN_WORDS = FILLER | LOADED | ERRORS.vocabulary
_NAMED = re.compile(
    r"(?<![`\w])(?P<route>(?:GET|POST|PUT|PATCH|DELETE) /[^\s?,`]*)"
    r"|\b(?:the|our) (?P<phrase>[\w-]+(?: [\w-]+){0,3})"
    r"|(?<= )(?P<count>\d{1,2} )"
)
_TELLTALE = re.compile(r"(?i)err|exception|crash|issue|fail|bug|problem|brok|wrong|sentry|throw")


def reworded(question: str) -> str:
    """Marks names that are not one word, as in "the gift card flow" or "POST /orders"."""

    def marked(found: re.Match[str]) -> str:
        if not found["phrase"]:
            return f"`{found['route']}`" if found["route"] else ""
        words = found["phrase"].split()
        size = next((n for n, x in enumerate(words) if x.lower() in _OWN_WORDS), len(words))
        if not size or words[0].isdecimal():
            return _NAMED.sub(marked, f" {found['phrase']}").lstrip()
        return " ".join([f"`{' '.join(words[:size])}`", *words[size:]])

    if not _TELLTALE.search(question):
        return question
    # To other kinds "any" is filler, but it is what makes "any checkout errors?" a question.
    question = re.sub(r"(?i)^(any|show( me)?|list) ", "are there ", question)
    return _NAMED.sub(marked, question.replace(" keeps ", " is "))
