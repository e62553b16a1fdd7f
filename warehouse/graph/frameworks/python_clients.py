"""requests, httpx, and the test clients of Flask, FastAPI and Django."""

import posixpath
from collections.abc import Iterator

from warehouse.graph import expressions as e
from warehouse.graph.facts import Reference
from warehouse.graph.frameworks.code import MOST_STEPS, Api, Code
from warehouse.graph.frameworks.handlers import decorators_of
from warehouse.graph.frameworks.http_calls import add_call, below, url_in
from warehouse.graph.frameworks.parts import ANY_METHOD, HTTP_METHODS, VERBS
from warehouse.graph.frameworks.scan import Scan

NAMES = VERBS | {"request"}
_CLIENTS = Api(
    "requests httpx aiohttp", "requests httpx Session session Client AsyncClient ClientSession"
)
_TEST_CLIENTS = Api(
    "django rest_framework flask quart werkzeug fastapi starlette",
    "client async_client Client AsyncClient APIClient test_client FlaskClient TestClient",
)
_FUNCTIONS = Api("requests httpx", " ".join(NAMES))
_FIXTURE = Api("pytest _pytest pytest_asyncio", "fixture")
_UNWRAPPED = {"__enter__", "__aenter__"}


def find_calls(scan: Scan) -> None:
    kinds: dict[object, tuple[str, bool] | None] = {}
    for reference, call in scan.calls(NAMES):
        is_generic = reference.name == "request"
        argument = call.argument(int(is_generic), "url", "path")
        if reference.kind != "call" or not _may_be_url(argument) or not (url := url_in(argument)):
            continue
        receiver = call.receiver if call.method else call.callee
        is_untyped = type(receiver.expr) is e.Unknown
        key = reference.owner if is_untyped else receiver.expr
        if key not in kinds:
            candidates = _fixtures(scan, reference) if is_untyped else [receiver]
            kinds[key] = next(filter(None, map(_client, candidates)), None)
        if client := kinds[key]:
            method = (call.text_argument(0, "method") if is_generic else reference.name).upper()
            method = method if method in HTTP_METHODS else ANY_METHOD
            add_call(scan, reference, method, below(client[0], url), in_process=client[1])


def _may_be_url(argument: Code | None) -> bool:
    """Cheaply rules out most of `dict.get`."""
    if argument and type(argument.expr) is e.Text:
        return "/" in argument.expr.value
    return argument is not None and type(argument.expr) not in (e.Call, e.Unknown)


def _client(code: Code) -> tuple[str, bool] | None:
    """Its base URL, and whether it is a test client."""
    made = _made(code)
    if made.method == "test_client" or code.is_a(_TEST_CLIENTS) or made.is_a(_TEST_CLIENTS):
        return "", True
    if code.is_a(_CLIENTS) or made.is_a(_CLIENTS) or code.is_a(_FUNCTIONS):
        return made.text_argument(None, "base_url"), False
    return None


def _made(code: Code) -> Code:
    """Through variables, `with`, `await` and a fixture's `yield`."""
    for _ in range(MOST_STEPS):
        code = code.followed()
        match code.expr:
            case e.TypeArgument(inner) | e.Instance(e.Library(), (inner,)):
                code = code.at(inner)
            case e.Call(e.Member(inner, name)) if name in _UNWRAPPED:
                code = code.at(inner)
            case _:
                break
    return code


def _fixtures(scan: Scan, reference: Reference) -> Iterator[Code]:
    """What pytest passes to the parameters of the function that makes the call."""
    function = scan.definition(reference.owner)
    for parameter in function.signatures[0].parameters if function and function.signatures else ():
        for code in _visible_fixtures(scan, parameter.name):
            fixture = code.symbol()
            decorators = decorators_of(code, fixture)
            if fixture and any(x.is_a(_FIXTURE) or x.callee.is_a(_FIXTURE) for x in decorators):
                yield from (code.inside(fixture, x.returns) for x in fixture.definition.signatures)
                break


def _visible_fixtures(scan: Scan, name: str) -> Iterator[Code]:
    yield scan.code(e.Name(name))
    folders = scan.file.path.split("/")[:-1]
    for depth in range(len(folders), -1, -1):
        if file := scan.linker.project.file(posixpath.join(*folders[:depth], "conftest.py")):
            yield Code(scan.linker, file, e.Name(name))
