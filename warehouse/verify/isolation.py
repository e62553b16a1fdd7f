"""Compares functions in worker processes, each within its time and memory."""

import resource
from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import ceil
from typing import NamedTuple

from msgspec.structs import replace

from warehouse.errors import one_line
from warehouse.text.redaction import redact
from warehouse.verify.checking import compare
from warehouse.verify.sources import Sources, Subject
from warehouse.verify.verdicts import Difference, Verdict, unknown
from warehouse.workers import BATCH_ITEMS, core_count, map_isolated

MOST_BYTES = 2 << 30
_GRACE_SECONDS = 5  # For parsing, and for a solver that overruns.
_BATCHES_PER_WORKER = 4  # Functions take very unequal times.


class _Address(NamedTuple):
    """A subject without its syntax tree, which cannot be sent."""

    sources: Sources
    path: str
    grammar: str
    kind: str
    span: tuple[int, int]

    @classmethod
    def of(cls, subject: Subject) -> "_Address":
        sources, path, grammar, node = subject
        return cls(sources, path, grammar, node.type, node.byte_range)

    def subject(self) -> Subject:
        node = self.sources.root(self.path, self.grammar).descendant_for_byte_range(*self.span)
        while node and (node.type, node.byte_range) != (self.kind, self.span):
            node = node.parent
        assert node
        return Subject(self.sources, self.path, self.grammar, node)


class _Job(NamedTuple):
    old: _Address
    new: _Address
    seconds: float


def verdicts_of(pairs: Sequence[tuple[Subject, Subject]], seconds: float) -> Iterator[Verdict]:
    return map_isolated(
        _work,
        [_Job(_Address.of(old), _Address.of(new), seconds) for old, new in pairs],
        cpu_seconds=seconds + _GRACE_SECONDS,
        fallback=lambda _: unknown(f"it needs more than {seconds:g} s or {MOST_BYTES >> 30} GiB"),
        batch_items=min(BATCH_ITEMS, ceil(len(pairs) / core_count() / _BATCHES_PER_WORKER) or 1),
    )


def _work(job: _Job) -> Verdict:
    with suppress(ValueError, OSError):  # There is a lower limit already, or none can be set.
        resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    try:
        verdict = compare(job.old.subject(), job.new.subject(), job.seconds)
    except MemoryError:
        verdict = unknown(f"it needs more than {MOST_BYTES >> 30} GiB")
    except Exception as error:  # The other functions' verdicts are still worth having.
        verdict = unknown(f"lorehouse failed on it: {one_line(error)}")
    return _redacted(verdict)


def _redacted(verdict: Verdict) -> Verdict:
    """The code was read as written, since two redacted secrets would look alike."""

    def clean(text: str) -> str:
        return redact(text.encode(errors="backslashreplace").decode())[0]

    if found := verdict.difference:
        given = {clean(name): clean(value) for name, value in found.input.items()}
        found = Difference(input=given, old=clean(found.old), new=clean(found.new))
    assumptions = tuple(map(clean, verdict.assumptions))
    return replace(verdict, reason=clean(verdict.reason), assumptions=assumptions, difference=found)
