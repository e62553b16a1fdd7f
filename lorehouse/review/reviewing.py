"""Reviews a change: runs every check, and applies the team's decisions to what they find."""

import os
from collections.abc import Sequence
from functools import partial

from connectors.git.repository import Repository
from lorehouse.ci.bases import find_base
from lorehouse.findings.deciding import with_decisions
from lorehouse.memory.place import Place
from lorehouse.review.changes import GitChange, query_change
from lorehouse.review.checks import CHECKS
from lorehouse.selecting import repository_with
from lorehouse.verifying.changes import verification_of
from warehouse.errors import DamagedError, InputError, LorehouseError, one_line
from warehouse.findings.model import Finding, urgency
from warehouse.review.results import Failure, LeftOut, Review
from warehouse.verify.results import OUT_OF_TIME, Checked

__all__ = ["Review", "find_reviewed", "review_change", "review_of", "usual_base"]


def review_change(
    place: Place,
    base: str,
    head: str | None = None,
    *,
    diff: str | None = None,
    visible: Sequence[str] | None = None,
    repository: Repository | None = None,
    model: bool = True,
    memories: bool = True,
) -> Review:
    """Of `head`, else the working tree, since it parted from `base`; or of `diff` on `base`."""
    question = partial(review_of, model=model, memories=memories)
    return query_change(place, base, head, visible, question, diff=diff, repository=repository)


def usual_base(place: Place) -> str:
    chosen = find_base(repository_with(place.workspace, place.repo, place.checkout), os.environ)
    if chosen.revision is None:
        raise InputError(f"{chosen.reason}: give --base")
    return chosen.revision


def find_reviewed(place: Place, id: str, base: str | None = None) -> Finding:
    """In the review of the working tree. That is not stored, so it is made again."""
    review = review_change(place, base or usual_base(place), model=False)
    for each in (*review.findings, *(each.finding for each in review.left_out)):
        if each.id == id.strip().lower():
            return each
    missing = f"no finding has the id {id[:100]!r}, in the queue or since {review.base[:7]}"
    for failure in review.failures:
        raise LorehouseError(f"{missing}, but {failure.check} failed: {failure.message}")
    raise InputError(f"{missing}: it may have been fixed, or need another --base")


def review_of(change: GitChange, *, model: bool = True, memories: bool = True) -> Review:
    """For a caller that has more to ask of the same change."""
    review = Review(repo=change.repo, base=change.base, head=change.head, files=[*change.files])
    review.touched = [new.id for _, new in change.edited if new]
    found: dict[str, Finding] = {}
    is_wanted = {"model": model, "memories": memories}
    for name, check in CHECKS.items() if change.files else ():
        try:
            for finding in check(change) if is_wanted.get(name, True) else ():
                found.setdefault(finding.id, finding)
        except DamagedError:
            raise  # The reader tries again, on the newest version.
        except Exception as error:  # The other checks are still worth having.
            if name == "model":
                change.notes.append(f"the model's review failed: {_told(change, error)}")
            else:
                change.failures.append(Failure(name, _told(change, error)))
    _decide(change, review, [*found.values()])
    review.verdicts = _verdicts(change)
    review.failures, review.notes = change.failures, [*dict.fromkeys(change.notes)]
    return review


def _verdicts(change: GitChange) -> list[Checked]:
    if not (seconds := change.place.workspace.settings().review.verify_seconds):
        return []
    try:
        found = verification_of(change, total_seconds=seconds)
    except DamagedError:
        raise
    except Exception as error:
        change.failures.append(Failure("behaviour", _told(change, error)))
        return []
    if late := sum(each.reason == OUT_OF_TIME for each in found.unchecked):
        change.notes.append(
            f"there was no time to verify {late:,} functions: run `lorehouse verify`"
        )
    return found.functions


def _decide(change: GitChange, review: Review, findings: list[Finding]) -> None:
    """A broken caller may be in another repository, but it is this change's team that decides."""
    problems: list[str] = []
    try:
        decided = with_decisions(change.place, findings, notes=problems) if findings else []
    except Exception as error:
        change.notes.append(f"the team's decisions were not applied: {_told(change, error)}")
        review.findings = sorted(findings, key=urgency)
        return
    change.notes += problems
    decided.sort(key=lambda each: urgency(each.finding))
    review.findings = [each.finding for each in decided if not each.is_hidden]
    review.left_out = [LeftOut(each.finding, each.note) for each in decided if each.is_hidden]


def _told(change: GitChange, error: Exception) -> str:
    """A message may name a source or a path that a limited reader must not learn of."""
    if change.visible is None or isinstance(error, InputError):
        return one_line(error)
    return f"{type(error).__name__}: run `lorehouse review` on the server to see why"
