"""Proves two versions of a function the same by their syntax trees."""

from warehouse.verify.normal.surroundings import changed_around
from warehouse.verify.sources import Subject
from warehouse.verify.verdicts import Verdict


def same_once_normalised(old: Subject, new: Subject) -> Verdict | None:
    if old.node.text != new.node.text or changed_around(old, new).changed:
        return None
    return Verdict(verdict="proved", reason="the same once normalised")
