"""Refuses a query parameter that a route does not take, since a slip would widen the question."""

from collections.abc import Iterator
from difflib import get_close_matches

from fastapi import HTTPException, Request
from fastapi.dependencies.models import Dependant


async def refuse_unknown_parameters(request: Request) -> None:
    route = request.scope["route"]
    read_by_hand = (route.openapi_extra or {}).get("parameters", ())
    known = sorted({*_declared(route.dependant), *(each["name"] for each in read_by_hand)})
    for name in request.query_params:
        if name not in known:
            hint = f"this route takes {', '.join(known) or 'none'}"
            for nearest in get_close_matches(name[:100], known, 1):
                hint = f"did you mean {nearest!r}?"
            raise HTTPException(400, f"unknown query parameter {name[:100]!r}; {hint}")


def _declared(dependant: Dependant) -> Iterator[str]:
    yield from (each.alias for each in dependant.query_params)
    for each in dependant.dependencies:
        yield from _declared(each)
