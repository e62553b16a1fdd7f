"""Reviews a change: runs every check, and applies the team's decisions to what they find."""

from collections.abc import Sequence

from lorehouse.memory.place import Place
from lorehouse.review.changes import GitChange, query_change
from warehouse.review.results import Review

__all__ = ["Review", "review_change", "review_of"]


def review_change(
    place: Place,
    base: str,
    head: str | None = None,
    *,
    diff: str | None = None,
    visible: Sequence[str] | None = None,
    model: bool = True,
) -> Review:
    """Of `head`, else the working tree, since it parted from `base`; or of `diff` on `base`."""
    return query_change(place, base, head, visible, lambda x: review_of(x, model=model), diff=diff)


def review_of(change: GitChange, *, model: bool = True) -> Review:
    """For a caller that has more to ask of the same change."""
    review = Review(repo=change.repo, base=change.base, head=change.head, files=[*change.files])
    review.touched = [new.id for _, new in change.edited if new]
    review.notes = change.notes
    return review
