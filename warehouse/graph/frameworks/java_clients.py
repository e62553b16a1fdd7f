"""Spring's RestTemplate, WebClient and RestClient, and the requests of MockMvc."""

import re

from warehouse.graph.frameworks.code import Api, Code
from warehouse.graph.frameworks.http_calls import add_call, url_in
from warehouse.graph.frameworks.parts import ANY_METHOD, HTTP_METHODS, VERBS
from warehouse.graph.frameworks.scan import Scan
from warehouse.graph.frameworks.urls import UNKNOWN_PART

NAMES = VERBS | {
    *("getForObject", "getForEntity", "postForObject", "postForEntity", "postForLocation"),
    *("patchForObject", "exchange", "uri"),
}
_CLIENTS = Api(
    "org.springframework", "RestTemplate RestOperations WebClient RestClient create build"
)
_TEST_CLIENTS = Api("org.springframework", "TestRestTemplate WebTestClient")
_MOCK_REQUESTS = Api("org.springframework.test", " ".join(VERBS))
_TEMPLATE_VARIABLE = re.compile(r"\{\w+\}")


def find_calls(scan: Scan) -> None:
    for reference, call in scan.calls(NAMES):
        if not (url := url_in(call.argument(0))):
            continue
        request = call.receiver.followed() if reference.name == "uri" else call
        is_test = bool(request.receiver.is_a(_TEST_CLIENTS) or call.callee.is_a(_MOCK_REQUESTS))
        if is_test or request.receiver.is_a(_CLIENTS):
            method = _method_of(request, request.method or reference.name)
            url = _TEMPLATE_VARIABLE.sub(UNKNOWN_PART, url)
            add_call(scan, reference, method, url, in_process=is_test)


def _method_of(request: Code, name: str) -> str:
    """It is in the name, or else an argument such as `HttpMethod.PUT`."""
    words = [name.partition("For")[0].upper(), *(x.named().name for x in request.arguments[:2])]
    return next((word for word in words if word in HTTP_METHODS), ANY_METHOD)
