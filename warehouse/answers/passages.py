"""An answer without a model: the passages that answer, or an admission that none does."""

from collections.abc import Iterator
from itertools import islice

from warehouse.answers.answer import Answer, Citation
from warehouse.search.excerpts import excerpt_of
from warehouse.search.retrieval import Retrieval

_MOST_SOURCES = 5
PASSAGES_CONSIDERED = 8
_QUOTE_LINES = 14
_QUOTE_CHARACTERS = 1_000
_LEAST_FIT = 0.1
_LEAST_SHARE_OF_BEST = 0.4


def passage_answer(found: Retrieval) -> Answer:
    citations = list(islice(_citations(found), _MOST_SOURCES)) if _fits(found) else []
    if not citations:
        return Answer(False, _admission(found), [], found.notes)
    return Answer(True, _lead(citations[0]), citations, found.notes)


def _fits(found: Retrieval) -> bool:
    """A passage must hold some of the question: the more so, the more of it is foreign here."""
    if not found.passages:
        return False
    known = sum(term.weight for term in found.terms if term.spellings)
    known_share = known / sum(term.weight for term in found.terms)
    return known_share * max(passage.ranked.coverage for passage in found.passages) >= _LEAST_FIT


def _citations(found: Retrieval) -> Iterator[Citation]:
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
            yield Citation(
                source=file.source,
                path=file.path,
                start_line=quote.start_line,
                end_line=quote.end_line,
                name=chunk.name,
                quote=quote.text,
                url=passage.url(quote.start_line, quote.end_line),
                commit=passage.commit,
                as_of=passage.as_of,
            )


def _lead(best: Citation) -> str:
    place = f"{best.path}:{best.start_line}-{best.end_line}"
    return f"{f'{best.name}, in {place}' if best.name else place}:\n\n{best.quote}"


def _admission(found: Retrieval) -> str:
    sources = ", ".join(found.sources)
    if not found.terms:
        return f"The question has no words to search {sources} for."
    words = ", ".join(term.word.text for term in found.terms)
    unknown = ", ".join(term.word.text for term in found.terms if not term.spellings)
    admission = f"I found nothing that answers this. I searched {sources} for: {words}."
    return f"{admission} Nothing there mentions: {unknown}." if unknown else admission
