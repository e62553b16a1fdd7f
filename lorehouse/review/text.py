"""A review as lines of text, for a terminal or an agent."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from lorehouse.verifying.text import in_brief, shares
from warehouse.findings.model import Evidence, Finding, Priority
from warehouse.findings.tasks import place_of
from warehouse.review.results import Review
from warehouse.text.wording import counted

_MOST_EVIDENCE = 5
_MOST_VERDICTS = 10


def headline(review: Review) -> str:
    since = f"since {review.base[:7]}"
    if not review.files:
        return f"Nothing has changed {since}."
    counts = Counter(each.priority for each in review.findings)
    ranks = ", ".join(f"{counts[each]:,} {each}" for each in get_args(Priority) if counts[each])
    found = f"{counted(len(review.findings), 'finding')} ({ranks})" if ranks else "No findings"
    sentences = [f"{found} in {counted(len(review.files), 'file')} changed {since}."]
    if review.left_out:
        sentences.append(f"{len(review.left_out):,} left out by the team's decisions.")
    if review.failures:
        sentences.append(f"{counted(len(review.failures), 'check')} could not run.")
    return " ".join(sentences)


def heading(finding: Finding) -> str:
    mark = " (suggested by a model)" if finding.by == "model" else ""
    return " ".join(f"{finding.title}{mark}".split())


def details(review: Review, finding: Finding) -> Iterator[str]:
    """Where it is, with its rule and id, and then its evidence."""
    yield f"{_place(review, finding)}  {finding.rule}  {finding.id}"
    for each in finding.evidence[:_MOST_EVIDENCE]:
        place = _place(review, each) if each.path else each.url
        is_same = (each.path, each.start_line) == (finding.path, finding.start_line)
        said = each.says if is_same or not place else f"{place}: {each.says}"
        yield f"- {' '.join(said.split())}"
    if (more := len(finding.evidence) - _MOST_EVIDENCE) > 0:
        yield f"- and {more:,} more"


def behaviour(review: Review) -> Iterator[str]:
    """The verdicts on the changed functions."""
    if review.verdicts:
        yield f"Behaviour of the changed functions: {shares(review.verdicts)}."
    known = list(in_brief(review.verdicts))
    for each, said in known[:_MOST_VERDICTS]:
        yield " ".join(f"- {each.verdict}: {each.name}: {said}".split())
    if (more := len(known) - _MOST_VERDICTS) > 0:
        yield f"- and {more:,} more, which `lorehouse verify` lists"


def failures(review: Review) -> list[str]:
    return [f"the check of {each.check} failed: {each.message}" for each in review.failures]


def _place(review: Review, found: Finding | Evidence) -> str:
    return " ".join(place_of(found).removeprefix(f"{review.repo}:").splitlines())
