"""The client of Go's net/http, and requests that tests make for a handler."""

from warehouse.graph.frameworks.code import Api
from warehouse.graph.frameworks.http_calls import add_call, url_in
from warehouse.graph.frameworks.net_http import method_names
from warehouse.graph.frameworks.scan import Scan

_SHORTCUTS = {"Get": "GET", "Head": "HEAD", "Post": "POST", "PostForm": "POST"}
_URL_POSITIONS = {"NewRequest": 1, "NewRequestWithContext": 2}
NAMES = frozenset({*_SHORTCUTS, *_URL_POSITIONS})
_CLIENT = Api("net/http", " ".join(NAMES))


def find_calls(scan: Scan) -> None:
    for reference, call in scan.calls(NAMES):
        position = _URL_POSITIONS.get(reference.name, 0)
        if (url := url_in(call.argument(position))) and call.callee.is_a(_CLIENT):
            method = _SHORTCUTS.get(reference.name) or method_names(call.arguments[position - 1])[0]
            # Without a host, a request can only be handed straight to a handler.
            add_call(scan, reference, method, url, in_process=url.startswith("/"))
