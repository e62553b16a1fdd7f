"""fetch, axios and its instances, and supertest."""

from warehouse.graph import expressions as e
from warehouse.graph.frameworks.code import Api, Code
from warehouse.graph.frameworks.http_calls import add_call, below, url_in
from warehouse.graph.frameworks.parts import ANY_METHOD, VERBS
from warehouse.graph.frameworks.scan import Scan

NAMES = VERBS | {"fetch", "axios", "request"}
_FETCH = Api(
    "fetch window globalThis node-fetch cross-fetch undici", "fetch node-fetch cross-fetch"
)
_AXIOS = Api("axios", "axios create AxiosInstance")
_SUPERTEST = Api("supertest", "supertest agent")


def find_calls(scan: Scan) -> None:
    for reference, call in scan.calls(NAMES):
        if not (first := call.argument(0)):
            continue
        client = call.receiver if call.method and reference.name != "fetch" else call.callee
        is_test = client.is_a(_SUPERTEST) is not None and reference.name in VERBS
        if not (is_test or client.is_a(_FETCH) or client.is_a(_AXIOS)):
            continue
        configured = first.entry("url")
        base = (client.followed().argument(0) or first).entry("baseURL")
        if url := url_in(configured or first, may_be_relative=base is not None):
            options = first if configured else call.argument(1)
            method = reference.name.upper() if reference.name in VERBS else _method_in(options)
            add_call(
                scan,
                reference,
                method,
                below((base and base.text()) or "", url),
                in_process=is_test,
            )


def _method_in(options: Code | None) -> str:
    if options and (method := options.entry("method")):
        return (method.text() or ANY_METHOD).upper()
    is_literal = not options or type(options.followed().expr) is e.Instance
    return "GET" if is_literal else ANY_METHOD
