"""Reads of environment variables."""

from warehouse.graph.expressions import Member
from warehouse.graph.facts import Reference
from warehouse.graph.frameworks.code import Api
from warehouse.graph.frameworks.scan import Scan
from warehouse.graph.frameworks.urls import UNKNOWN_PART
from warehouse.graph.linking.values import External

_PYTHON_FUNCTIONS = Api("os", "getenv")
_PYTHON_MAPPING = Api("os", "environ")
_GO_FUNCTIONS = Api("os syscall", "Getenv LookupEnv")
_SCRIPT_MAPPINGS = {"::process.env", "process::env", "::import.meta.env", "::Bun.env"}
PYTHON_NAMES = frozenset({"environ", "getenv", "get", "setdefault", "pop", "__getitem__"})
GO_NAMES = _GO_FUNCTIONS.names
JAVA_NAMES = frozenset({"getenv"})
SCRIPT_NAMES = frozenset({"env"})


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


def find_in_java(scan: Scan) -> None:
    for reference, call in scan.calls(JAVA_NAMES):
        system = scan.linker.library(scan.file.rules, "System")
        if call.receiver.value() == system or (not call.method and not call.callee.symbol()):
            _add(scan, reference, call.text_argument(0))


def find_in_script(scan: Scan) -> None:
    for reference in scan.references if scan.mentions(*SCRIPT_NAMES) else ():
        if reference.kind == "read" and type(member := reference.expr) is Member:
            value = scan.code(member.of).value()
            if len(value) == 1 and type(value[0]) is External and str(value[0]) in _SCRIPT_MAPPINGS:
                _add(scan, reference, member.name)


def find_in_prisma(scan: Scan) -> None:
    for reference, call in scan.calls(SCRIPT_NAMES):
        _add(scan, reference, call.text_argument(0))


def _add(scan: Scan, reference: Reference, name: str) -> None:
    if name.replace(UNKNOWN_PART, ""):
        scan.add_row("env_vars", reference.line, name, reference.owner)
