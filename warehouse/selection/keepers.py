"""Finds where coverage is blind.

Coverage credits a line to the test that was running. It says nothing of the tests that later read
a result which was kept: by a module as it loaded, by a cache, or by shared set-up. So we climb
the calls that ran in the same tests as the changed lines, looking for such a keeper.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from warehouse.graph.queries.graph import USE_KINDS
from warehouse.selection.code import Defined
from warehouse.selection.languages import all_rules, rules_for
from warehouse.selection.languages.rules import Kept, Rules
from warehouse.selection.leads import Lead, Loads, Runs, Tests, Used
from warehouse.selection.recorded import AT_LOAD, Ran, Recorded

_CALLS = ("call", "decorator", "implicit", "http")


class _Caller(NamedTuple):
    path: str
    key: str
    line: int
    is_call: bool


class Keepers:
    """One walk's climbs, which never take the same test up the same call twice."""

    def __init__(self, recorded: Recorded) -> None:
        self._recorded = recorded
        self._code = recorded.code
        self._climbed: dict[Defined, int] = defaultdict(int)
        self._callers: dict[Defined, list[_Caller]] = {}
        self._kept: dict[Defined, list[Kept]] = {}
        self._loading: set[Defined] = set()  # Those that a file is known to call as it loads.
        self._set_up = 0

    def of(self, function: Defined, first: int, last: int) -> Iterator[Lead]:
        ran = self._recorded.ran(function, first, last)
        yield from self._shared_set_up(ran)
        yield from self._keeping(function, (first, last), ran.ever)
        yield from self._climb(function, ran.ever & ~AT_LOAD)
        if ran.ever & AT_LOAD and function not in self._loading:
            self._loading.add(function)
            self._climbed = defaultdict(int, {k: v & ~AT_LOAD for k, v in self._climbed.items()})
            found = list(self._climb(function, AT_LOAD))
            yield from found
            if not any(isinstance(lead, Loads) for lead in found):
                yield Loads(function.path, "has code that runs on import")

    def _shared_set_up(self, ran: Ran) -> Iterator[Lead]:
        """It is found from the tests, since the calls that lead from it may be dynamic."""
        recorded, fresh = self._recorded, ran.in_set_up & ~self._set_up
        self._set_up |= fresh
        for rules in all_rules() if fresh else ():
            for each in rules.shared_set_up(self._code, list(recorded.tests(fresh))):
                if not recorded.measures(each.path) or recorded.ran(each).in_set_up & fresh:
                    yield Used(each.path, each.key, "may run it for many tests")

    def _climb(self, start: Defined, tests: int) -> Iterator[Lead]:
        frontier = {start: tests}
        while frontier := {
            x: new for x, bits in frontier.items() if (new := bits & ~self._climbed[x])
        }:
            self._find_callers([each for each in frontier if each not in self._callers])
            above: dict[Defined, int] = defaultdict(int)
            for called, bits in frontier.items():
                self._climbed[called] |= bits
                for caller in self._callers[called]:
                    yield from self._step(caller, bits, above)
            frontier = above

    def _step(self, caller: _Caller, bits: int, above: dict[Defined, int]) -> Iterator[Lead]:
        recorded = self._recorded
        owner = self._code.definitions(caller.path).get(caller.key)
        is_measured = recorded.measures(caller.path)
        if not is_measured and not recorded.may_have_run(caller.path):
            return
        is_called = owner and owner.is_function and recorded.ran(owner).ever & bits
        at_line = recorded.at(caller.path, caller.line).ever
        if is_measured and not is_called and not at_line & (bits | AT_LOAD):
            return
        function, span = self._running(owner, caller.line)
        if function and span:
            bits &= recorded.ran(function, *span).ever if is_measured else bits
            above[function] |= bits
            yield from self._keeping(function, span, bits)
            return
        # A file that a test is the first to import is loaded in that test's name.
        loaded = at_line if is_measured else AT_LOAD
        if caller.is_call and loaded & bits:
            yield Loads(caller.path, "runs it on import")
        if owner:
            above[owner] |= bits
            yield from self._keeping(owner, (caller.line, caller.line), bits)

    def _running(
        self, owner: Defined | None, line: int
    ) -> tuple[Defined | None, tuple[int, int] | None]:
        """The function and statement that run a line; neither, if it runs as its file loads."""
        while owner:
            if owner.is_function and (span := self._recorded.statement_at(owner, line)):
                return owner, span
            owner = self._code.parent(owner)
        return None, None

    def _keeping(self, function: Defined, span: tuple[int, int], bits: int) -> Iterator[Lead]:
        if bits and function not in self._kept:
            self._kept[function] = list(
                _rules(function).kept_results(self._code, function, self._loaded)
            )
        how = "keeps what comes of it"
        for kept in self._kept[function] if bits else ():
            if span[1] < kept.first or kept.last < span[0]:
                continue
            if kept.stored_at is None:
                yield Used(function.path, function.key, how)
            elif not self._recorded.measures(function.path):
                yield Runs(function.path, function.line, function.end_line, how, function.key)
            elif readers := self._readers(function, kept, kept.stored_at, bits):
                if kept.in_instance:
                    how_read = f"reads what {function.key} kept of it"
                    yield from (Tests(test, how_read) for test in self._recorded.tests(readers))
                else:
                    yield Runs(function.path, function.line, function.end_line, how, function.key)

    def _readers(self, function: Defined, kept: Kept, stored_at: int, bits: int) -> int:
        """If one of `bits` stored a result, the tests that looked and had no need to."""
        recorded = self._recorded
        span = recorded.statement_at(function, stored_at) or (stored_at, stored_at)
        storing = recorded.ran(function, *span).ever
        return recorded.ran(function, kept.first).ever & ~storing if storing & bits else 0

    def _loaded(self, function: Defined) -> bool:
        return bool(self._recorded.ran(function).ever & AT_LOAD)

    def _find_callers(self, called: list[Defined]) -> None:
        code = self._code
        nodes = {code.node(each.path, each.key): each for each in called}
        self._callers |= {each: [] for each in called}
        for edge in code.graph.edges.into(nodes, (*USE_KINDS, "inherit")) if nodes else ():
            target = nodes[edge.target]
            if _rules(target).follows(code, target, edge):
                is_call = edge.kind in _CALLS or target.kind == "property"
                if edge.kind == "inherit":  # Deriving a class can run code of its base.
                    is_call = any(_rules(x).runs_on_inheriting(x) for x in self._methods(target))
                self._callers[target].append(_Caller(*edge.origin[1:], edge.line, is_call))
        paths = {caller.path for each in called for caller in self._callers[each]}
        code.load_definitions(paths)
        self._recorded.prepare(paths)
        for each in called:
            self._callers[each] += list(self._unwritten(each))

    def _methods(self, of: Defined) -> Iterator[Defined]:
        known = self._code.definitions(of.path).values()
        return (each for each in known if each.parent == of.key and each.is_function)

    def _unwritten(self, called: Defined) -> Iterator[_Caller]:
        known = self._code.definitions(called.path)
        for lead in _rules(called).unwritten_users(self._code, called, bool(self._callers[called])):
            if isinstance(lead, Runs) and lead.key:
                yield _Caller(lead.path, lead.key, lead.first, False)
            elif isinstance(lead, Used) and lead.key in known:
                yield _Caller(lead.path, lead.key, known[lead.key].line, False)


def _rules(defined: Defined) -> Rules:
    return rules_for(defined.path) or Rules()
