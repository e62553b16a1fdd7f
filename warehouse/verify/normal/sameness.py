"""Proves two versions of a function the same by their syntax trees."""

from warehouse.verify.normal.pairs import own_form, pair_of
from warehouse.verify.normal.surroundings import changed_around
from warehouse.verify.normal.unseen_macros import assumed_of_macros
from warehouse.verify.sources import Subject
from warehouse.verify.verdicts import Verdict


def same_once_normalised(old: Subject, new: Subject) -> Verdict | None:
    pair = pair_of(old, new)
    if old.path not in pair.old.files or new.path not in pair.new.files:
        return None
    if own_form(old, pair.old).digest != own_form(new, pair.new).digest:
        return None
    around = changed_around(old, new)
    if around.changed:
        return None
    assumptions = (*around.assumptions, *assumed_of_macros(pair, old, new))
    return Verdict(verdict="proved", reason="the same once normalised", assumptions=assumptions)
