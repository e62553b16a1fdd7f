"""Decides from the words alone which kinds a question may be of, and about what."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from warehouse.answers.answer import Turn
from warehouse.answers.exact.kind import Asked, Kind, Name
from warehouse.answers.exact.periods import PERIOD_WORDS, Period, split_period
from warehouse.answers.exact.words import (
    ARTICLES,
    FILLER,
    GLUE,
    LOADED,
    NOISE,
    NOUNS,
    PRONOUNS,
    Token,
    is_continuation,
    tokens_of,
)

MOST_TURNS = 10
_MOST_CHARACTERS = 300
_MOST_TOKENS = 30
_MOST_NAMES = 2
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_CONTAINING = ("in", "of", "on", "from", "inside")
_NEVER_NAMES = (GLUE | ARTICLES | LOADED) - {"get"}

_Slots = dict[int, Name]  # The tokens that fill X and Y, by their position.


def readings(
    kinds: Sequence[Kind], question: str, earlier: Sequence[Turn], now: datetime
) -> list[Asked]:
    """The likeliest first. A pronoun with nothing to stand for is a name without text."""
    previous: Asked | None = None
    subject = None
    for turn in earlier[-MOST_TURNS:]:
        previous = next(iter(_read(kinds, turn.question, subject, previous, now)), None)
        subject = turn.subject
    return _read(kinds, question, subject, previous, now)


def _read(
    kinds: Sequence[Kind], question: str, subject: str | None, previous: Asked | None, now: datetime
) -> list[Asked]:
    question = " ".join(question.split())
    if len(question) > _MOST_CHARACTERS or not question.isprintable():
        return []
    if _foreign_words(kinds, question) > _MOST_NAMES:
        return []  # Most questions end here, before any phrasing is compiled.
    rest, period = split_period(question, now)
    tokens = tokens_of(rest)
    if len(tokens) > _MOST_TOKENS:
        return []
    recalled = Name(subject or "", is_recalled=True)
    ranked = [
        (rank + _doubt(asked), asked)
        for kind in kinds
        if kind.dated or not period
        for rank, slots, kept in _assignments(kind, tokens, recalled, is_continuation(question))
        if (asked := _fit(kind, kept, slots, period))
    ]
    found = [asked for _, asked in sorted(ranked, key=lambda pair: pair[0])]
    return found or ([*_repeated(previous, tokens, period)] if previous else [])


def _foreign_words(kinds: Sequence[Kind], question: str) -> int:
    known = (FILLER, PERIOD_WORDS, *(kind.vocabulary for kind in kinds))
    words = (token.word for token in tokens_of(question) if not token.text[:1].isdigit())
    return sum(not any(word in each for each in known) for word in words)


def _doubt(asked: Asked) -> int:
    """Of two names, one that is a plain word more likely belongs to another kind's phrasing."""
    return 2 * (len(asked.names) > 1 and not all(name.is_code for name in asked.names))


def _assignments(
    kind: Kind, tokens: list[Token], recalled: Name, continues: bool
) -> Iterator[tuple[int, _Slots, list[Token]]]:
    """Ways to choose the names, ranked by how much each assumes."""
    strange = [
        at
        for at, token in enumerate(tokens)
        if token.word not in FILLER and token.word not in kind.vocabulary
    ]
    names = {at: name for at in strange if (name := _name(tokens, at))}
    if len(names) < len(strange) or len(names) > _MOST_NAMES:
        return
    yield 0 if names else 2, names, tokens
    if len(names) == _MOST_NAMES:
        yield from ((1, *merged) for merged in _qualified(tokens, names))
        return
    for at, token in enumerate(tokens):
        if token.word in PRONOUNS and (recalled.text or token.word in ("it", "its", "that")):
            yield 1 if recalled.text else 5, names | {at: recalled}, tokens
    if recalled.text and not names:
        yield 1 if continues else 3, {len(tokens) + 1: recalled}, [*tokens, *tokens_of("of it")]
    # A function may be called `run`, `list` or `change`.
    for at in reversed(range(1, len(tokens))):
        if at not in names and tokens[at].word not in _NEVER_NAMES and (name := _name(tokens, at)):
            yield 4, names | {at: name}, tokens


def _name(tokens: list[Token], at: int) -> Name | None:
    text, word = tokens[at]
    before = tokens[at - 1].word if at else ""
    after = tokens[at + 1].word if at + 1 < len(tokens) else ""
    if not word or (at and not text.islower() and not text[0].isdigit()):
        return Name(text) if text else None
    is_labelled = after in NOUNS or after in ("route", "routes", "endpoint", "endpoints")
    ends_phrase = at > 1 and tokens[at - 2].word in ARTICLES and before not in GLUE | NOUNS
    if word in LOADED or ((before in ARTICLES or ends_phrase) and not is_labelled):
        return None  # "Who calls the shots?", "What is the read timeout?"
    return Name(text, is_code=False)


def _qualified(tokens: list[Token], names: _Slots) -> Iterator[tuple[_Slots, list[Token]]]:
    """Takes "the erase method of Storage", and "Storage's erase", as one name."""
    first, second = names
    between = [each.word for each in tokens[first + 1 : second] if each.word not in NOISE]
    inner, outer = (second, first) if between == ["s"] else (first, second)
    if between == ["s"] or (len(between) == 1 and between[0] in _CONTAINING):
        name = names[inner]._replace(within=names[outer].text)
        yield {first: name}, [*tokens[: first + 1], *tokens[second + 1 :]]


def _fit(kind: Kind, tokens: list[Token], slots: _Slots, period: Period | None) -> Asked | None:
    letters = dict(zip(sorted(slots), "XY", strict=False))
    words = [letters.get(at, token.word) for at, token in enumerate(tokens)]
    skeleton = " ".join(word for word in words if word not in NOISE)
    if GLUE.isdisjoint(words) and not all(name.is_code for name in slots.values()):
        return None  # Bare keywords, such as "test client", are a search.
    loaded = LOADED.intersection(words)
    if any(loaded <= set(match[0].split()) for match in kind.matches(skeleton)):
        return Asked(kind, tuple(slots[at] for at in letters), frozenset(words), period)
    return None


def _repeated(previous: Asked, tokens: list[Token], period: Period | None) -> Iterator[Asked]:
    """The same question with one part changed: "and refund?", "the second one", "last week?"."""
    words = [token.word for token in tokens]
    if period and not previous.kind.dated:
        return
    if {"who", "what", "where", "which", "is", "does", "do"}.intersection(words):
        return
    asked = previous._replace(period=period or previous.period)
    strange = [at for at, word in enumerate(words) if word not in FILLER and word != "same"]
    ordinal = next((word for word in words if word in _ORDINALS), None)
    *kept, last = previous.names or (Name(""),)
    if ordinal and previous.names and all(words[at] == ordinal for at in strange):
        yield asked._replace(names=(*kept, last._replace(choice=_ORDINALS.index(ordinal))))
    elif period and not strange:
        yield asked
    elif len(strange) == 1 and (name := _name(tokens, strange[0])):
        if previous.names and {"one", "in"} <= set(words):
            name = last._replace(within=name.text)
        yield asked._replace(names=(*kept, name))
