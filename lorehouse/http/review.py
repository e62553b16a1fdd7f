"""Reviews a change for a CI job that has only git and curl."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from lorehouse.http.access import Reader
from lorehouse.http.patches import COMMIT, PATCH_BODY, SentPatch
from lorehouse.http.places import RepoQuery, one_place
from lorehouse.http.replies import reply, returning
from lorehouse.review.reviewing import Review, review_change
from lorehouse.review.sarif import as_sarif

Format = Annotated[Literal["json", "sarif"], Query(alias="format", description="Of the reply.")]
Model = Annotated[bool, Query(description="Let the configured model read the diff.")]

router = APIRouter(tags=["Review"])


@router.get("/review", responses=returning(Review))
def review_commit(
    caller: Reader,
    base: Annotated[str, Query(pattern=COMMIT, description="The commit to merge into.")],
    head: Annotated[str, Query(pattern=COMMIT, description="One that the server has fetched.")],
    repo: RepoQuery = None,
    style: Format = "json",
) -> Response:
    """Review a commit, since it parted from its base. No model is asked."""
    found = review_change(one_place(caller, repo), base, head, visible=caller.scope(), model=False)
    return reply(as_sarif(found) if style == "sarif" else found)


@router.post("/review", responses=returning(Review), openapi_extra={"requestBody": PATCH_BODY})
def review_diff(
    caller: Reader,
    patch: SentPatch,
    repo: RepoQuery = None,
    style: Format = "json",
    model: Model = True,
) -> Response:
    """Review a diff with the graph around it."""
    place, visible = one_place(caller, repo), caller.scope()
    found = review_change(place, patch.base, diff=patch.diff, visible=visible, model=model)
    return reply(as_sarif(found) if style == "sarif" else found)
