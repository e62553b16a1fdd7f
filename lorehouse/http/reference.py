"""The OpenAPI document, and a page that shows it and loads nothing from elsewhere."""

import secrets
from importlib.resources import files

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from lorehouse.http.replies import RESULT_REFERENCES, SCHEMAS, reply

router = APIRouter(include_in_schema=False)


@router.get("/openapi.json")
def document(request: Request) -> Response:
    kinds, template = list(RESULT_REFERENCES), f"{SCHEMAS}{{name}}"
    references, results = msgspec.json.schema_components(kinds, ref_template=template)
    for kind, reference in zip(kinds, references, strict=True):
        RESULT_REFERENCES[kind].update(reference)
    described = request.app.openapi()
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
