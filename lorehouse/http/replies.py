"""Results and failures as JSON, in the shapes that `--json` prints."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import ClientDisconnect

from lorehouse.discretion import withheld
from lorehouse.http.access import backend_of
from warehouse.errors import DISK_FULL, InputError, LorehouseError, NotIndexedError, is_disk_full
from warehouse.graph.queries.lookup import UnknownSymbolError
from warehouse.scrubbing import scrub

SCHEMAS = "#/components/schemas/"
# The OpenAPI document fills in each reference, since a name depends on whether others share it.
RESULT_REFERENCES: dict[type, dict[str, str]] = {}

_STATUSES = {UnknownSymbolError: 404, InputError: 400, NotIndexedError: 409, LorehouseError: 503}
_ENCODER = msgspec.json.Encoder(enc_hook=str, decimal_format="number")
HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Failure:
    error: str


def reply(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(
        _ENCODER.encode(value), status, {**HEADERS, **(headers or {})}, "application/json"
    )


def returning(result: type, status: int = 200) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`. msgspec describes them, since it is what encodes them."""

    def described(kind: type, description: str) -> dict[str, Any]:
        schema = RESULT_REFERENCES.setdefault(kind, {})
        return {"description": description, "content": {"application/json": {"schema": schema}}}

    return {status: described(result, "Success"), "default": described(Failure, "Failure")}


def _reason(request: Request, error: HTTPException) -> str:
    """The router gives only the name of the status."""
    reasons = {
        "Not Found": "there is no such route: /docs lists them",
        "Method Not Allowed": f"this route takes no {request.method}: /docs lists the methods",
    }
    return reasons.get(error.detail, error.detail)


def explain_failures(app: FastAPI, as_page: Callable[[Request, str, int], Response | None]) -> None:
    """`as_page` may show a failure to a browser, in place of the JSON."""

    def failure(
        request: Request, message: str, status: int, headers: Mapping[str, str] | None = None
    ) -> Response:
        message = scrub(message).encode(errors="replace").decode()
        response = as_page(request, message, status) or reply(Failure(message), status)
        response.headers.update(headers or {})
        return response

    @app.exception_handler(HTTPException)
    def refused(request: Request, error: HTTPException) -> Response:
        return failure(request, _reason(request, error), error.status_code, error.headers)

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        if first["type"] == "json_invalid" or tuple(first["loc"]) == ("body",):
            return failure(
                request, "send a JSON object, with `Content-Type: application/json`", 400
            )
        return failure(request, f"{'.'.join(map(str, first['loc'][1:]))}: {first['msg']}", 400)

    @app.exception_handler(LorehouseError)
    def failed(request: Request, error: LorehouseError) -> Response:
        status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
        sees_everything = getattr(request.state, "sees_everything", False)
        if not sees_everything and (vague := withheld(error, backend_of(request).workspace)):
            return failure(request, vague, 503)
        return failure(request, str(error), status)

    @app.middleware("http")
    async def unexpected(request: Request, proceed: RequestResponseEndpoint) -> Response:
        try:
            return await proceed(request)
        except HTTPException as error:  # From the limits, which come before any route.
            return failure(request, error.detail, error.status_code, error.headers)
        except ClientDisconnect:
            return failure(request, "the request was cut short", 400)
        except Exception as error:
            if is_disk_full(error):
                return failure(request, DISK_FULL, 503)
            _log.exception("a request failed")
            return failure(
                request, "lorehouse met an unexpected error: the service's log has it", 500
            )
