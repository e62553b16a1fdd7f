"""Reads of environment variables."""

from warehouse.graph.facts import Reference
from warehouse.graph.frameworks.code import Api
from warehouse.graph.frameworks.scan import Scan
from warehouse.graph.frameworks.urls import UNKNOWN_PART

_PYTHON_FUNCTIONS = Api("os", "getenv")
_PYTHON_MAPPING = Api("os", "environ")
_GO_FUNCTIONS = Api("os syscall", "Getenv LookupEnv")
PYTHON_NAMES = frozenset({"environ", "getenv", "get", "setdefault", "pop", "__getitem__"})
GO_NAMES = _GO_FUNCTIONS.names


def find_in_python(scan: Scan) -> None:
    if not scan.mentions("environ", "getenv"):
        return
    for reference, call in scan.calls(PYTHON_NAMES):
        if call.callee.is_a(_PYTHON_FUNCTIONS) or call.receiver.is_a(_PYTHON_MAPPING):
            _add(scan, reference, call.text_argument(0, "key"))


def find_in_go(scan: Scan) -> None:
    for reference, call in scan.calls(GO_NAMES):
        if call.callee.is_a(_GO_FUNCTIONS):
            _add(scan, reference, call.text_argument(0))


def _add(scan: Scan, reference: Reference, name: str) -> None:
    if name.replace(UNKNOWN_PART, ""):
        scan.add_row("env_vars", reference.line, name, reference.owner)
