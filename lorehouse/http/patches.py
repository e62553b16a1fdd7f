"""A diff in the body of a request, and the repository that it is of."""

from typing import Annotated

from fastapi import Depends, Query, Request
from pydantic import BaseModel, Field, ValidationError

from lorehouse.http.access import Reader
from warehouse.errors import InputError

COMMIT = r"^[0-9a-fA-F]{7,64}$"


class Patch(BaseModel, extra="forbid"):
    base: str = Field(pattern=COMMIT, description="The commit that the diff starts from.")
    diff: str = Field(description="The output of `git diff --binary BASE HEAD`.")


PATCH_BODY = {
    "content": {
        "application/json": {"schema": Patch.model_json_schema()},
        "text/x-diff": {"schema": {"type": "string"}},
    }
}


async def _patch(
    request: Request,
    _admitted_before_reading: Reader,
    base: Annotated[
        str | None, Query(pattern=COMMIT, description="For a body that is a bare diff.")
    ] = None,
) -> Patch:
    body = await request.body()
    if base:
        patch = Patch.model_construct(base=base, diff=body.decode(errors="surrogateescape"))
    else:
        try:
            patch = Patch.model_validate_json(body)
        except ValidationError:
            raise InputError(
                "send a diff with `?base=COMMIT`, or a JSON object of `base` and `diff`"
            ) from None
    if patch.diff and not (patch.diff.startswith("diff --git ") and patch.diff.endswith("\n")):
        # curl's plain `--data` strips the line ends.
        raise InputError("the diff must be all that `git diff` printed: use --data-binary")
    return patch


SentPatch = Annotated[Patch, Depends(_patch)]
