"""Cuts ranked offers to a budget, which is measured on the very text that will be shown."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from warehouse.context.items import Context, Item, Offer, Omission, Section
from warehouse.context.text import context_text, item_text, place_of
from warehouse.language_model import tokens_in

LEAST_BUDGET = 200
_LARGE_SHARE = 0.3  # Of the budget. What takes more waits for smaller things, unless asked for.
_WAITING = 0.4
_MOST_NAMED = 3
_NAMING_SHARE = 0.04  # Of the budget, kept for saying where the rest is.


def fitted(empty: Context, offers: Iterable[Offer]) -> Context:
    """`empty`, with the best of `offers` and as many of its notes as fit."""
    budget = empty.budget
    notes = [Item(section="notes", source=empty.repo, path="", title=x) for x in empty.notes]
    priced = [(x, tokens_in(item_text(x.item, empty.repo))) for x in offers]
    priced.sort(key=lambda pair: -_urgency(pair[0], pair[1], budget))
    priced[:0] = ((Offer(x, 1, x), tokens_in(x.title)) for x in notes)
    best: dict[object, Item] = {}
    for offer, _ in priced:
        best.setdefault(offer.key, offer.item)
    taken: dict[object, Item] = {}
    costs: dict[object, int] = {}
    room = budget - int(budget * _NAMING_SHARE)
    for offer, cost in priced:
        grows = cost - costs.get(offer.key, 0)
        if grows > 0 and sum(costs.values()) + grows <= room + len(costs):
            trial = taken | {offer.key: offer.item}
            if _assembled(empty, best, trial, 0).tokens <= room:
                taken, costs[offer.key] = trial, cost
    choices = (_assembled(empty, best, taken, named) for named in range(_MOST_NAMED, 0, -1))
    return next((x for x in choices if x.tokens <= budget), _assembled(empty, best, taken, 0))


def _urgency(offer: Offer, cost: int, budget: int) -> float:
    is_large = cost > budget * _LARGE_SHARE and offer.worth <= 1
    return offer.worth * (_WAITING if is_large else 1)


def _assembled(
    empty: Context, best: dict[object, Item], taken: dict[object, Item], named: int
) -> Context:
    rest: dict[Section, list[Item]] = defaultdict(list)
    for key, item in best.items():
        if key not in taken:
            rest[item.section].append(item)
    context = replace(
        empty,
        items=[each for each in taken.values() if each.section != "notes"],
        notes=[each.title for each in taken.values() if each.section == "notes"],
        left_out=[Omission(x, len(items), _places(items[:named])) for x, items in rest.items()],
    )
    return replace(context, tokens=tokens_in(context_text(context) + "\n"))


def _places(items: Sequence[Item]) -> list[str]:
    return list(dict.fromkeys(place_of(each) for each in items if each.path))
