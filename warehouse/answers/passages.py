"""An answer without a model: the passages that answer, or an admission that none does."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import islice

from warehouse.answers.answer import Answer, Citation
from warehouse.answers.summaries import summary_of
from warehouse.search.chunks import NAME_SEPARATOR, SECTION
from warehouse.search.excerpts import excerpt_of
from warehouse.search.retrieval import Passage, Retrieval
from warehouse.search.words import stems
from warehouse.text.wording import counted, fence_for

_MOST_SOURCES_NAMED = 5
_MOST_SOURCES = 5
PASSAGES_CONSIDERED = 8
_QUOTE_LINES = 14
_QUOTE_CHARACTERS = 1_000
_LEAST_FIT = 0.1
_LEAST_JOINT_FIT = 0.45  # Of words and meaning, added up.
_MOST_MENTIONS = 2
_LEAST_SHARE_OF_BEST = 0.4


def passage_answer(found: Retrieval, first_number: int = 1) -> Answer:
    """`first_number` leaves room for sources that the caller puts before these."""
    cited = list(islice(_citations(found), _MOST_SOURCES)) if _fits(found) else []
    if not cited:
        return Answer(False, _admission(found), [], found.notes)
    citations = [citation for _, citation in cited]
    places = [_place(citation, found) for citation in citations]
    paragraphs = [
        *_lead(*cited[0], places[0], first_number),
        *_see_also(places, first_number),
    ]
    if unknown := _unknown_words(found):
        sources = _searched(found)
        paragraphs.insert(0, f"Nothing in {sources} mentions: {unknown}. This is the nearest.")
    return Answer(True, "\n\n".join(paragraphs), citations, found.notes)


def _fits(found: Retrieval) -> bool:
    """A passage must hold some of the question: the more so, the more of it is foreign here."""
    if not found.passages:
        return False
    known = sum(term.weight for term in found.terms if term.spellings)
    known_share = known and known / sum(term.weight for term in found.terms)
    fit = known_share * max(passage.ranked.coverage for passage in found.passages)
    if found.similarity is None:
        return fit >= _LEAST_FIT
    if found.is_fully_embedded:
        return fit + found.similarity >= _LEAST_JOINT_FIT
    # The answer may be among the chunks that have no vector yet.
    return fit >= _LEAST_FIT or fit + found.similarity >= _LEAST_JOINT_FIT


def _citations(found: Retrieval) -> Iterator[tuple[Passage, Citation]]:
    least_score = _LEAST_SHARE_OF_BEST * found.passages[0].ranked.score
    for passage in found.passages:
        if passage.ranked.score < least_score:
            return
        file, chunk = passage.ranked.file, passage.ranked.chunk
        quote = excerpt_of(
            passage.ranked.text,
            chunk.start_line,
            found.terms,
            lines=_QUOTE_LINES,
            characters=_QUOTE_CHARACTERS,
        )
        if quote:
            yield (
                passage,
                Citation(
                    source=file.source,
                    path=file.path,
                    start_line=quote.start_line,
                    end_line=quote.end_line,
                    name=chunk.name,
                    quote=quote.text,
                    url=passage.origin.url(quote.start_line, quote.end_line),
                    commit=passage.origin.commit,
                    as_of=passage.origin.as_of,
                ),
            )


def _lead(passage: Passage, best: Citation, place: str, number: int) -> Iterator[str]:
    chunk = passage.ranked.chunk
    if chunk.kind == SECTION or passage.ranked.file.role in ("docs", "changelog"):
        yield f"This is what {place} says [{number}]:"
    elif (
        chunk.name
        and NAME_SEPARATOR not in chunk.name
        and (summary := summary_of(passage.ranked.text))
    ):
        yield f"Start with {place}, which is described as “{_inert(summary)}” [{number}]:"
    else:
        yield f"Start with {place} [{number}]:"
    yield fenced(best.quote)


def fenced(quote: str) -> str:
    fence = fence_for(quote)
    return f"{fence}\n{textwrap.dedent(quote)}\n{fence}"


def _see_also(places: Sequence[str], first: int) -> Iterator[str]:
    others = [f"{x} [{at + first}]" for at, x in enumerate(places) if x not in places[:at]]
    if mentions := others[1 : 1 + _MOST_MENTIONS]:
        yield f"See also {', and '.join(mentions)}."


def _place(cited: Citation, found: Retrieval) -> str:
    file = _code(cited.path) + (f" of {cited.source}" if len(found.sources) > 1 else "")
    is_heading = any(" " in name for name in cited.name.split(NAME_SEPARATOR))
    name = cited.name if is_heading else name_meant(cited, found)
    return f"{_code(name)} in {file}" if name else file


def name_meant(cited: Citation, found: Retrieval) -> str:
    """Tiny definitions share a chunk: of those quoted, the first named most like the question."""

    def likeness(name: str) -> float:
        own = set(stems(name))
        return sum(x.weight for x in found.terms if any(map(own.issuperset, x.spellings)))

    names = cited.name.split(NAME_SEPARATOR)
    quoted = [name for name in names if name.rpartition(".")[2] in cited.quote]
    return max(quoted, key=likeness, default=names[0])


def _code(text: str) -> str:
    return f"`{' '.join(text.replace('`', '').split())}`"


def _inert(prose: str) -> str:
    """Someone else's sentence must not open a span of code or pass for a citation."""
    return re.sub(r"\S*\[\d+\]\S*", r"`\g<0>`", prose.replace("`", ""))


def _searched(found: Retrieval) -> str:
    if len(found.sources) > _MOST_SOURCES_NAMED:
        return counted(len(found.sources), "source")
    return ", ".join(found.sources)


def _unknown_words(found: Retrieval) -> str:
    return ", ".join(term.word.text for term in found.terms if not term.spellings)


def _admission(found: Retrieval) -> str:
    sources = _searched(found)
    if not found.terms:
        return f"The question has no words to search {sources} for."
    words = ", ".join(term.word.text for term in found.terms)
    unknown = _unknown_words(found)
    admission = f"I found nothing that answers this. I searched {sources} for: {words}."
    return f"{admission} Nothing there mentions: {unknown}." if unknown else admission
