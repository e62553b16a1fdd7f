"""Turns raw notes into suggestions, with the configured model."""

import msgspec

from lorehouse.memory.learning import Learned, learned_text, remember
from lorehouse.memory.place import Place
from warehouse.errors import InputError
from warehouse.memory.distilling import Dropped, dropped, propose
from warehouse.memory.facts import Author
from warehouse.settings.model import ModelSettings


class Distilled(msgspec.Struct, frozen=True):
    repo: str
    candidates: list[Learned]
    dropped: list[Dropped]


def distil(place: Place, notes: str) -> Distilled:
    """The model is the author, whoever asks, so nothing is kept until a person has read it."""
    from connectors.models.client import HttpModel  # httpx is slow to import.

    settings = model_of(place)
    proposals, refused = propose(HttpModel(settings), settings, notes)
    author, candidates = Author(settings.name, "agent"), dict[str, Learned]()
    for each in proposals:
        try:
            learned = remember(
                place,
                author,
                each.text,
                each.sources or (),
                kind=each.kind,
                subject=each.subject,
                value=None if each.value is None else str(each.value),
                confidence=each.confidence,
            )
        except InputError as error:
            refused.append(dropped(each.text, str(error)))
            continue
        if learned.fact.status == "rejected":
            refused.append(dropped(each.text, f"a person rejected it as {learned.fact.id}"))
        else:
            candidates.setdefault(learned.fact.id, learned)
    return Distilled(place.repo, list(candidates.values()), refused)


def model_of(place: Place) -> ModelSettings:
    if not (settings := place.workspace.settings().model):
        raise InputError(
            f"distilling needs a language model: add [model] to {place.workspace.settings_file},"
            " or save facts with `lorehouse learn`"
        )
    return settings


def distilled_text(distilled: Distilled) -> str:
    lines = []
    for each in distilled.candidates:
        verdict, *rivals = learned_text(each).splitlines()
        lines += [verdict, f"    {' '.join(each.fact.text.split())}", *rivals]
    for refused in distilled.dropped:
        lines += [f"Dropped: {refused.reason}", *[f"    {refused.text}"] * bool(refused.text)]
    return "\n".join(lines) or "The model found nothing to remember in these notes."
