"""Joins what a caller says of each kind of evidence to what lorehouse found."""

from collections.abc import Mapping
from typing import get_args

from msgspec.structs import replace

from lorehouse.tasks.model import Account, EvidenceKind
from warehouse.errors import InputError

Evidence = dict[EvidenceKind, Account]

_KINDS: tuple[EvidenceKind, ...] = get_args(EvidenceKind)


def claimed(
    earlier: Evidence, consulted: Mapping[str, str], excuses: Mapping[str, str]
) -> Evidence:
    """Every kind, with what the caller now says of it."""
    for kind, text in (*consulted.items(), *excuses.items()):
        if kind not in _KINDS:
            raise InputError(f"there is no evidence of the kind {kind!r}: use {', '.join(_KINDS)}")
        if kind in consulted and kind in excuses:
            raise InputError(f"{kind} cannot be both consulted and not applicable")
        if not text:
            wanted = "what was consulted" if kind in consulted else "why it does not apply"
            raise InputError(f"for {kind}, say {wanted}")
    evidence = {kind: earlier.get(kind, Account()) for kind in _KINDS}
    for kind in (each for each in _KINDS if each in consulted or each in excuses):
        evidence[kind] = replace(
            evidence[kind], claim=consulted.get(kind), excuse=excuses.get(kind)
        )
    return evidence


def with_findings(told: Evidence, found: Evidence | None) -> Evidence:
    if found is None:
        return told
    return {
        kind: replace(found.get(kind, Account()), claim=each.claim, excuse=each.excuse)
        for kind, each in told.items()
    }
