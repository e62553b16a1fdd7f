"""Changed functions that no test reaches, where tests are the custom."""

import re
from collections import defaultdict
from posixpath import dirname
from typing import TYPE_CHECKING, NamedTuple

from warehouse.findings.model import Evidence, Finding
from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.languages import family_of
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import USE_KINDS, Graph, Symbol
from warehouse.review.change import Change
from warehouse.review.remarks import listed, remark, seen_at
from warehouse.rules.inquiry import Codebase
from warehouse.rules.tested import reached_by_tests
from warehouse.store.snapshot import literals
from warehouse.triage.outlines import outline_of

if TYPE_CHECKING:
    from warehouse.builds.coverage import Coverage

# In a folder where the graph sees tests reach so little, they are absent or come by another way.
_FUNCTIONS_TO_JUDGE_A_FOLDER = 15
_LEAST_SHARE_REACHED = 1 / 5
_MOST_SAMPLED = 60
_MOST_FILES = 8
_RUNNING_KINDS = {*FUNCTION_KINDS, "property"}
# The runtime or the standard library calls these, by language family.
_HOOKS = {
    "python": {"__getattr__", "__dir__"},
    "go": {
        *(
            "init",
            "String",
            "Error",
            "Unwrap",
            "Is",
            "ServeHTTP",
            "RoundTrip",
            "Len",
            "Less",
            "Swap",
        ),
        *("Read", "Write", "Close", "Scan", "Value", "MarshalJSON", "UnmarshalJSON"),
        *("MarshalText", "UnmarshalText"),
    },
    "java": {"toString", "equals", "hashCode", "compareTo", "close"},
    "script": {"toString", "toJSON", "valueOf"},
}
_IDLE = re.compile(r"pass|\.\.\.|(?:raise NotImplementedError|throw new \w*(?:Unsupported)).*")


class Measured(NamedTuple):
    coverage: "Coverage"
    graph: Graph  # Of the coverage's commit.


def untested_code(change: Change, measured: Measured | None = None) -> list[Finding]:
    if not (functions := _changed_functions(change)):
        return []
    codebase = Codebase(change.after, change.repo)
    tests = change.after.tests_among(codebase.kinds)
    families = {family_of(each.path) for each in tests}
    if bare := sorted({x.path for x in functions if family_of(x.path) not in families}):
        change.notes.append(f"no tests were found in the language of {listed(bare)}")
    functions = [each for each in functions if each.path not in bare]
    # An edge to a property's setter, or to an overload, may lead to its first namesake instead.
    firsts = {x.node: x.node._replace(key=x.key.partition("~")[0]) for x in functions}
    registered = _registered(codebase)
    surely, maybe = reached_by_tests(codebase, {*firsts, *firsts.values()}, registered)
    maybe |= {node for node, first in firsts.items() if first in maybe}
    maybe |= _named_in_tests(codebase, [x for x in functions if x.parent and x.node not in maybe])
    ran = _ran(measured, functions) if measured else {}
    # Coverage is older than the change, whose new calls and tests it cannot have seen.
    has_new_tests = "test" in change.roles.values()
    idle = {node for node, has_run in ran.items() if not has_run}
    unreached = [
        each
        for each in functions
        if each.node not in surely and not ran.get(each.node)
        if each.node not in maybe or (each.node in idle and not has_new_tests)
    ]
    doubtful = _folders_beyond_tests(change, codebase, registered, unreached)
    if doubtful:
        names = listed([f"{each or '.'}/" for each in sorted(doubtful)])
        change.notes.append(f"the graph sees few tests reach {names}, so no gap there is reported")
    by_file: dict[str, list[Symbol]] = defaultdict(list)
    for each in unreached:
        if each.node in idle or dirname(each.path) not in doubtful:
            by_file[each.path].append(each)
    commit = measured.coverage.commit if measured else ""
    ranked = sorted(by_file, key=lambda path: (-len(by_file[path]), path))
    if rest := ranked[_MOST_FILES:]:
        change.notes.append(f"changed code that no test reaches is also in {listed(rest)}")
    return [_finding(change, by_file[path], idle, commit) for path in ranked[:_MOST_FILES]]


def _changed_functions(change: Change) -> list[Symbol]:
    """A closure counts as the function around it."""
    found: dict[Node, Symbol] = {}
    for _, symbol in change.edited:
        if not symbol or change.roles.get(symbol.path) != "source":
            continue
        keys = {x.key: x for x in change.after.symbols_in(change.repo, symbol.path)}
        around = [symbol]
        while (outer := keys.get(around[-1].parent)) and outer not in around:
            around.append(outer)
        function = next((x for x in reversed(around) if x.kind in _RUNNING_KINDS), None)
        if function and not any(x.is_test for x in around) and _does_something(change, function):
            found[function.node] = function
    return list(found.values())


def _does_something(change: Change, function: Symbol) -> bool:
    """Declarations and stubs do not, nor does a function whose statements are as they were."""
    file = change.files[function.path]
    new, old = (outline_of(file.path, text or "") for text in (file.new, file.old))
    if file.path.endswith((".pyi", ".d.ts")) or not new.has(function.key):
        return False
    inside = [key for key in new.definitions if f"{key}.".startswith(f"{function.key}.")]
    if all(old.has(key) and old.tokens(key) == new.tokens(key) for key in inside):
        return False
    statements = [" ".join(each.tokens) for each in new.statements(function.key)]
    if len(statements) == 1:
        return "=>" in statements[0] or len(inside) > 1
    return not all(map(_IDLE.fullmatch, statements[1:]))


def _registered(codebase: Codebase) -> set[Node]:
    """What a library or the runtime may call unseen. Routes have edges of their own."""
    rows = codebase.graph.snapshot.rows(
        f"""select source, path, owner from stored_refs
            where {codebase.scope} and kind = 'decorator' and target_path is null
            and not regexp_matches(lower(name), 'method$|property$|cache$|contextmanager$|^wraps$')
            and not regexp_matches(lower(name), '^(dataclass|final|[gs]etter|deprecated)$')"""
    )
    handlers = {Node.of(each.handler_id) for each in codebase.routes if each.handler_id}
    functions = {node for row in rows if codebase.kinds.get(node := Node(*row)) in FUNCTION_KINDS}
    hooks = {
        x for x in codebase.kinds if x.key.rpartition(".")[2] in _HOOKS.get(family_of(x.path), ())
    }
    return (functions - handlers) | hooks


def _named_in_tests(codebase: Codebase, members: list[Symbol]) -> set[Node]:
    """A test's use may have been resolved to a namesake, such as a subclass's attribute."""
    if not members:
        return set()
    rows = codebase.graph.snapshot.rows(
        f"""select distinct path, name from stored_refs
            where {codebase.scope} and name in ({literals({each.name for each in members})})"""
    )
    names = {name for path, name in rows if (codebase.repo, path) in codebase.graph.test_files}
    return {each.node for each in members if each.name in names}


def _ran(measured: Measured, functions: list[Symbol]) -> dict[Node, bool]:
    """Of those that the coverage measured. If it is in doubt, only of those that ran."""
    files = measured.coverage.read({each.path for each in functions})
    is_whole = not measured.coverage.doubts
    found = {}
    for node, then in measured.graph.symbols(x.node for x in functions if x.path in files).items():
        if then.kind in _RUNNING_KINDS and then.end_line > then.line:
            file, body = files[node.path], range(then.line + 1, then.end_line + 1)
            has_run = bool(file.runs_of(body)) or not file.import_lines.isdisjoint(body)
            if has_run or is_whole:
                found[node] = has_run
    return found


def _folders_beyond_tests(
    change: Change, codebase: Codebase, registered: set[Node], unreached: list[Symbol]
) -> set[str]:
    """One with too few functions to judge by is judged with the folder around it."""
    if not unreached:
        return set()
    added = {new.node for old, new in change.touched if new and not old}
    settled = sorted(
        node
        for node, kind in codebase.kinds.items()
        if kind in FUNCTION_KINDS and node not in added
        if node[:2] not in codebase.graph.test_files
    )
    samples = {}
    for folder in {dirname(each.path) for each in unreached}:
        around, nodes = folder, [each for each in settled if dirname(each.path) == folder]
        while around and len(nodes) < _FUNCTIONS_TO_JUDGE_A_FOLDER:
            around = dirname(around)
            nodes = [each for each in settled if not around or each.path.startswith(f"{around}/")]
        if len(nodes) >= _FUNCTIONS_TO_JUDGE_A_FOLDER:
            samples[folder] = set(nodes[:: len(nodes) // _MOST_SAMPLED + 1])
    if not samples:
        return set()
    _, reached = reached_by_tests(codebase, set().union(*samples.values()), registered)
    return {
        x
        for x, nodes in samples.items()
        if len(nodes & reached) < _LEAST_SHARE_REACHED * len(nodes)
    }


def _finding(change: Change, functions: list[Symbol], idle: set[Node], commit: str) -> Finding:
    functions.sort(key=lambda each: each.line)
    first = functions[0]
    edges = change.after.edges.into({each.node for each in functions}, USE_KINDS)
    used = {edge.target for edge in edges}
    served = {nodes[-1]: name for name, *_, nodes in change.after.served_routes}

    def evidence(each: Symbol) -> Evidence:
        why = "no test leads to what uses it" if each.node in used else "nothing here uses it"
        if each.node in served:
            why = f"no test requests {served[each.node]}"
        if each.node in idle:
            why = f"none of its lines ran in the coverage of {commit[:7]}"
        return seen_at(
            change.after, each.repo, each.path, each.line, f"{each.qualified_name}: {why}"
        )

    return remark(
        change,
        "untested-change",
        "medium" if any(each.node in idle for each in functions) else "low",
        f"No test reaches {listed([*dict.fromkeys(x.qualified_name for x in functions)])}",
        at=(first.path, change.first_new_line(first)),
        identity=(first.path,),
        evidence=map(evidence, functions),
        do="Add a test that runs the changed code, and that fails without the change.",
        symbol=first,
    )
