"""Something that deserves a look, whether it stands in the code or comes with a change."""

from hashlib import blake2b
from typing import Literal, get_args

import msgspec

Priority = Literal["high", "medium", "low"]
# Only the graph's findings are exact. A pattern sees one file's syntax, and a model may be wrong.
Finder = Literal["graph", "pattern", "model"]


class Evidence(msgspec.Struct, frozen=True, kw_only=True):
    says: str
    source: str  # A reader who may not see this source must not see this evidence.
    path: str = ""
    start_line: int | None = None
    end_line: int | None = None
    url: str | None = None


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    rule: str  # Such as "dead-code".
    priority: Priority
    title: str
    repo: str  # The source that `path` is in.
    path: str
    start_line: int
    end_line: int
    evidence: tuple[Evidence, ...]
    symbol: str | None = None  # Its id in the graph.
    url: str | None = None
    by: Finder = "graph"
    task: str = ""  # For a coding agent.
    lowered_from: Priority | None = None  # Its own priority, if feedback has lowered it.


def finding_id(rule: str, repo: str, *identity: str) -> str:
    """`identity` holds no line number, so that the id survives moving lines."""
    text = "\0".join((rule, repo, *identity))
    return blake2b(text.encode(errors="surrogatepass"), digest_size=5).hexdigest()


def sources_of(finding: Finding) -> list[str]:
    """All that it tells of, its own first."""
    return list(dict.fromkeys((finding.repo, *(each.source for each in finding.evidence))))


def urgency(finding: Finding) -> tuple[int, str, str, int, str]:
    """A key to sort by, the most urgent first."""
    rank = get_args(Priority).index(finding.priority)
    return rank, finding.repo, finding.path, finding.start_line, finding.id
