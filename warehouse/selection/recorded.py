"""What a build's coverage says about some lines, and where it is blind.

Coverage credits a line to the test that was running. It says nothing of the tests that later read
a result which was kept: by a module as it loaded, by a cache, or by shared set-up.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from warehouse.graph.queries.graph import USE_KINDS
from warehouse.selection.code import Code, Defined
from warehouse.selection.languages import all_rules, rules_for
from warehouse.selection.languages.rules import Rules
from warehouse.selection.leads import Lead, Loads, Runs, Used

if TYPE_CHECKING:
    from warehouse.builds.coverage import Coverage


class Ran(NamedTuple):
    tests: frozenset[str]
    in_set_up: frozenset[str]  # Those of them that ran it before or after their own body.
    at_load: bool  # Whether it also ran outside any test.

    def meets(self, other: "Ran") -> bool:
        return (self.at_load and other.at_load) or not self.tests.isdisjoint(other.tests)


class _Caller(NamedTuple):
    path: str
    key: str
    line: int
    is_call: bool


class Recorded:
    def __init__(self, coverage: "Coverage", code: Code) -> None:
        """`code` is of the coverage's commit."""
        self.commit = coverage.commit
        self.code = code
        self._coverage = coverage
        self._ran: dict[tuple[Defined, int, int], Ran] = {}
        self._callers: dict[Defined, list[_Caller]] = {}
        self._keeps: dict[Defined, bool] = {}

    def measures(self, path: str) -> bool:
        return path in self._coverage.files

    def ran(self, function: Defined, first: int, last: int) -> Ran:
        """What ran these lines in a call of `function`."""
        if (function, first, last) not in self._ran:
            file, rules = self._coverage.file(function.path), _rules(function.path)
            lines = [
                line
                for line in range(first, last + 1)
                if not (file and line in file.import_lines)
                or rules.statement_at(self.code, function, line)
            ]
            runs = file.runs_of(lines) if file else set()
            self._ran[function, first, last] = Ran(
                frozenset(run.test for run in runs),
                frozenset(run.test for run in runs if run.phase != "run"),
                bool(file and not file.import_lines.isdisjoint(lines)),
            )
        return self._ran[function, first, last]

    def unmeasured_tests(self, now: Code) -> set[str]:
        """Tests that were skipped, failed, left no trace, or were not in the build at all."""
        coverage = self._coverage
        found = {*coverage.skipped, *(test for each in coverage.doubts for test in each.tests)}
        known = {test.partition("[")[0] for test in coverage.tests}
        tests = now.definitions_where("is_test")
        absent = [x for x in tests if "::".join([x.path, *x.qualified]) not in known]
        now.load_definitions([each.path for each in absent])
        for each in absent:
            rules = rules_for(each.path)
            found.update(x for x in (rules.tests_in(now, each) if rules else ()) if x not in known)
        return found

    def beyond(self, function: Defined, first: int, last: int) -> Iterator[Lead]:
        """Climbs the calls that ran together with these lines, to whatever kept their result."""
        ran = self.ran(function, first, last)
        if not ran.tests and not ran.at_load:
            return
        for rules in all_rules() if ran.in_set_up else ():
            yield from rules.shared_set_up(self.code, ran.in_set_up)
        is_explained = not ran.at_load
        seen, frontier = {function}, [function]
        while frontier:
            yield from (lead for each in frontier for lead in self._readers(each))
            callers, frontier = self._callers_of(frontier), []
            for caller in callers:
                owner = self.code.definitions(caller.path).get(caller.key)
                span = self._statement(owner, caller.line) if owner else None
                if owner and span:
                    goes_on = not self.measures(owner.path) or self.ran(owner, *span).meets(ran)
                else:
                    goes_on = True
                    if caller.is_call and self._may_load(caller, ran):
                        is_explained = True
                        yield Loads(caller.path, "runs it on import")
                if owner and goes_on and owner not in seen:
                    seen.add(owner)
                    frontier.append(owner)
        if not is_explained:
            yield Loads(function.path, "has code that runs on import")

    def _statement(self, owner: Defined, line: int) -> tuple[int, int] | None:
        """None for code that runs as its file is loaded."""
        if not owner.is_function:
            outer = self.code.parent(owner)
            while outer and not outer.is_function:
                outer = self.code.parent(outer)
            return (line, line) if outer else None
        span = _rules(owner.path).statement_at(self.code, owner, line)
        outer = self.code.parent(owner)
        return span or ((line, line) if outer and outer.is_function else None)

    def _may_load(self, caller: _Caller, ran: Ran) -> bool:
        """A file that is first imported by a test is loaded in that test's name."""
        file = self._coverage.file(caller.path)
        if not file:
            return ran.at_load
        if ran.at_load and caller.line in file.import_lines:
            return True
        return any(run.test in ran.tests for run in file.runs_of([caller.line]))

    def _readers(self, function: Defined) -> Iterator[Lead]:
        if function not in self._keeps:
            keeps = _rules(function.path).keeps_result
            self._keeps[function] = function.is_function and keeps(
                self.code, function, self._loaded
            )
        if self._keeps[function]:
            how = "keeps what comes of it"
            yield Runs(function.path, function.line, function.end_line, how, function.key)

    def _loaded(self, function: Defined) -> bool:
        return self.ran(function, function.line, function.end_line).at_load

    def _callers_of(self, called: list[Defined]) -> list[_Caller]:
        code = self.code
        if new := {code.node(x.path, x.key): x for x in called if x not in self._callers}:
            self._callers |= {each: [] for each in new.values()}
            for edge in code.graph.edges.into(new, (*USE_KINDS, "inherit")):
                target = new[edge.target]
                is_call = edge.kind not in ("value", "read") or target.kind == "property"
                is_call &= target.is_function or (target.is_class and edge.kind != "inherit")
                self._callers[target].append(_Caller(*edge.origin[1:], edge.line, is_call))
            code.load_definitions([x.path for each in new.values() for x in self._callers[each]])
            self._coverage.read({x.path for each in new.values() for x in self._callers[each]})
            for each in new.values():
                self._callers[each] += self._unwritten(each)
        return [caller for each in called for caller in self._callers[each]]

    def _unwritten(self, called: Defined) -> Iterator[_Caller]:
        has_edges = bool(self._callers[called])
        for lead in _rules(called.path).unwritten_users(self.code, called, has_edges):
            known = self.code.definitions(called.path)
            if isinstance(lead, Runs) and lead.key:
                yield _Caller(lead.path, lead.key, lead.first, False)
            elif isinstance(lead, Used) and lead.key in known:
                yield _Caller(lead.path, lead.key, known[lead.key].line, False)


def _rules(path: str) -> Rules:
    return rules_for(path) or Rules()
