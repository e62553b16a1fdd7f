"""The OpenAPI document, and a page that shows it and loads nothing from elsewhere."""

import secrets
from importlib.resources import files

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from lorehouse.http.replies import RESULT_TYPES, SCHEMAS, reply

router = APIRouter(include_in_schema=False)


@router.get("/openapi.json")
def document(request: Request) -> Response:
    described = request.app.openapi()
    _, results = msgspec.json.schema_components(RESULT_TYPES, ref_template=f"{SCHEMAS}{{name}}")
    described["components"]["schemas"] |= results
    return reply(described)


@router.get("/docs")
def page() -> Response:
    nonce = secrets.token_hex(16)
    html = files(__package__).joinpath("reference.html").read_text("utf-8")
    policy = (
        f"default-src 'none'; connect-src 'self'; script-src 'nonce-{nonce}'; "
        f"style-src 'nonce-{nonce}'; frame-ancestors 'none'"
    )
    return HTMLResponse(html.replace("NONCE", nonce), headers={"Content-Security-Policy": policy})
