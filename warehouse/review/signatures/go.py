"""Go, which counts both arguments and results."""

import posixpath
import re

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.linking.project import Symbol
from warehouse.graph.linking.values import Atom, Function, Module, Object, Type
from warehouse.graph.syntax import parts
from warehouse.review.signatures.codebase import Codebase
from warehouse.review.signatures.dialect import Callee, Dialect, Site, ancestors_of, is_read_whole
from warehouse.review.signatures.forms import Form, Parameter
from warehouse.text.wording import counted

_NEVER_BUILT = re.compile(r"(^|/)(testdata/|[_.])")
_IGNORED = re.compile(r"^//\s*(go:|\+)build .*\bignore\b", re.MULTILINE)
_ASSIGNMENTS = ("short_var_declaration", "assignment_statement", "var_spec")
_OPERANDS = ("binary_expression", "unary_expression", "selector_expression", "if_statement")


class Go(Dialect):
    def can_break(self, site: Site) -> bool:
        return not _NEVER_BUILT.search(site.code.origin(site.file.path)[1])

    def is_guarded(self, site: Site) -> bool:
        return bool(_IGNORED.search(site.text))

    def module_may_have(self, site: Site, module: Module, name: str) -> bool:
        paths = site.code.rows("modules", "package", "family = 'go'")
        files = (site.code.linker.project.file(x) for x, _ in paths if _is_unread_beside(site, x))
        return any(each and each.package == module.name for each in files)

    def scope_may_have(self, site: Site, name: e.Name) -> bool:
        is_declared = site.code.linker.project.files_binding(site.file.package, name.name)
        is_open = site.file.binding("*") or _is_unread_beside(site, site.file.path)
        return bool(is_declared or is_open)

    def class_may_have(self, site: Site, ancestor: Atom, name: str) -> bool:
        if type(ancestor) is not Object or not is_read_whole(ancestor):
            return True
        return _is_unread_beside(site, ancestor.symbol.file.path)

    def callee(self, site: Site, target: Atom) -> Callee | None:
        if type(target) is not Function or not target.symbol.file.path:
            return None
        symbol = target.symbol
        if symbol.file.facts.problem or len(symbol.definition.signatures) != 1:
            return None
        form = Form.of(symbol.definition.signatures[0])
        if symbol.definition.kind == "method":
            with_receiver = form._replace(parameters=(Parameter("receiver"), *form.parameters))
            owners = site.owners()
            if not owners or any(type(each) is Type for each in owners):
                return Callee(symbol, (form, with_receiver))
        return Callee(symbol, (form,))

    def refusal(self, site: Site, callee: Callee) -> str | None:
        calls = [call for node in site.nodes() if (call := _call_of(node))]
        if reason := super().refusal(site, callee):
            # In f(g()), the results of g may be all the arguments.
            is_spread = reason.startswith("does not") and any(map(_passes_one_call, calls))
            return None if is_spread else reason
        results = _result_count(site.code, callee.symbol)
        wanted = {_results_taken(each) for each in calls}
        if results is None or len(wanted) != 1 or (taken := wanted.pop()) in (None, results):
            return None
        return f"takes {counted(taken, 'result')}, and there are now {results}"


def _is_unread_beside(site: Site, path: str) -> bool:
    folder = posixpath.dirname(path)
    return any(x.endswith(".go") and posixpath.dirname(x) == folder for x in site.code.unread)


def _call_of(name: Node) -> Node | None:
    for outer, inner in ancestors_of(name):
        if outer.type == "call_expression":
            return outer if outer.child_by_field_name("function") == inner else None
        if outer.type != "selector_expression" or outer.child_by_field_name("field") != inner:
            break
    return None


def _passes_one_call(call: Node) -> bool:
    kinds = [each.type for each in parts(call.child_by_field_name("arguments"))]
    return kinds in (["call_expression"], ["parenthesized_expression"])


def _result_count(code: Codebase, symbol: Symbol) -> int | None:
    node = code.node(symbol)
    if node.child_by_field_name("parameters") is None:
        return None
    result = node.child_by_field_name("result")
    if result is None or result.type != "parameter_list":
        return int(result is not None)
    return sum(len(each.children_by_field_name("name")) or 1 for each in parts(result))


def _results_taken(call: Node) -> int | None:
    """None where any number will do, or where it depends on another signature."""
    outer = call.parent
    if outer is None:
        return None
    if outer.type in _OPERANDS:
        is_statement = outer.child_by_field_name("initializer") == call
        return None if is_statement else 1
    if outer.type in ("expression_list", "argument_list") and len(parts(outer)) > 1:
        return 1
    statement = outer.parent
    if outer.type == "expression_list" and statement and statement.type in _ASSIGNMENTS:
        names = parts(statement.child_by_field_name("left"))
        return len(names or [x for x in statement.children_by_field_name("name") if x.is_named])
    return None
