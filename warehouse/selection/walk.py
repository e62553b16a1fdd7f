"""Follows leads from a change to the tests, along the graph and, where there is some, coverage."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from warehouse.graph.queries.edges import Edge, Node, ordered
from warehouse.graph.queries.graph import USE_KINDS
from warehouse.selection.code import Code, Defined
from warehouse.selection.keepers import Keepers
from warehouse.selection.languages import rules_for
from warehouse.selection.languages.rules import Rules
from warehouse.selection.leads import Everything, Lead, Loads, Runs, Tests, Used
from warehouse.selection.model import Step
from warehouse.selection.recorded import Recorded

T = TypeVar("T")

FOLLOWED_KINDS = (*USE_KINDS, "inherit", "type")
# Past this share of a large suite's files, finding the rest would cost more than it could save.
NEARLY_ALL = 0.9
LARGE_SUITE_FILES = 100
_BATCH = 64  # Few enough that the walk can stop soon after the matter is settled.
_NO_RULES = Rules()
_IN_FILE = (Runs, Used)

_VERBS = {
    "value": "refers to it",
    "read": "reads it",
    "write": "sets it",
    "inherit": "inherits from it",
    "type": "is declared with it",
    "decorator": "is decorated with it",
    "http": "requests its route",
}


class Trail(NamedTuple):
    """A chain of steps, from its last."""

    step: Step
    before: "Trail | None"

    def steps(self) -> tuple[Step, ...]:
        steps = [self.step]
        trail = self
        while trail.before:
            trail = trail.before
            steps.append(trail.step)
        return tuple(reversed(steps))


class Walk:
    """Cheap leads go first: what takes a search is asked for only when they run out."""

    def __init__(self, code: Code, recorded: Recorded | None = None) -> None:
        self.tests: dict[str, Trail] = {}
        self.everything: str | None = None  # Why, if the whole suite must run.
        self._code = code
        self._recorded = recorded
        self._keepers = Keepers(recorded) if recorded else None
        self._queue: list[tuple[Lead, Trail | None]] = []
        self._in_sources: list[tuple[Lead, Trail | None]] = []
        self._in_tests: list[tuple[Lead, Trail | None]] = []
        self._test_edges: list[list[Edge]] = []
        self._followed: dict[Node, Defined] = {}
        self._ran: set[tuple[str, int, int]] = set()
        self._used: dict[Defined, Trail] = {}
        self._loaded: dict[str, Trail] = {}
        self._unfollowed: list[Defined] = []
        self._unsearched: list[Defined] = []
        self._unsearched_files: list[str] = []
        self._untraced: list[tuple[Defined, int, int, Trail]] = []

    def follow(self, leads: Iterable[Lead]) -> "Walk":
        self._queue += ((lead, None) for lead in leads)
        if self._queue:
            self._code.graph.edges.prepare()
        while not self.everything:
            if self._queue:
                self._take_queue()
            elif self._in_sources:
                self._take_all(self._in_sources)
            elif self._unfollowed:
                self._follow_edges()
            elif self._test_edges:
                self._follow_test_edges()
            elif self._in_tests:
                self._take_all(self._in_tests)
            elif self._untraced:
                self._trace()
            elif self._unsearched or self._unsearched_files:
                self._search()
            else:
                break
        return self

    def _take_queue(self) -> None:
        """Loading goes first and test code last, since the matter may be settled without it."""
        queue, self._queue = self._queue, []
        loading: list[tuple[Lead, Trail | None]] = []
        for each in queue:
            is_test = isinstance(each[0], _IN_FILE) and self._code.roles.get(each[0].path) == "test"
            waiting = self._in_tests if is_test else self._in_sources
            (loading if _is_about_loading(each[0]) else waiting).append(each)
        self._take_all(loading)

    def _take_all(self, queue: list[tuple[Lead, Trail | None]]) -> None:
        taken = queue.copy()
        queue.clear()
        inside = [x for x, _ in taken if isinstance(x, _IN_FILE) and x.key != ""]
        self._code.load_definitions([each.path for each in inside])
        if self._recorded:
            self._recorded.prepare({each.path for each in inside})
        for lead, before in taken:
            self._take(lead, before)
        self._stop_if_nearly_all()

    def _take(self, lead: Lead, before: Trail | None) -> None:
        match lead:
            case Runs():
                self._run(lead, before)
            case Everything(reason):
                self.everything = self.everything or reason
            case Tests(test, how):
                path, _, name = test.partition("::")
                self.tests.setdefault(test, Trail(Step(path, 1, name or path, how), before))
            case Loads(path, how) if path not in self._loaded:
                self._load(path, Trail(Step(path, 1, path, how), before))
            case Used(path, key, how, only_calls):
                used = self._code.definitions(path).get(key)
                if used and only_calls and self._recorded and self._recorded.measures(path):
                    self._call(used, Trail(Step(path, used.line, key, how), before))
                elif used:
                    self._use(used, Trail(Step(path, used.line, key, how), before))
                else:
                    self._load(path, Trail(Step(path, 1, path, how), before))

    def _run(self, lead: Runs, before: Trail | None) -> None:
        code, path = self._code, lead.path
        if lead.key == "" and path in self._loaded:
            return
        owner = code.definitions(path).get(lead.key) if lead.key else None
        if not owner and lead.key != "":
            owner = code.owner(path, lead.first)
        trail = Trail(Step(path, lead.first, owner.key if owner else path, lead.how), before)
        rules = rules_for(path)
        if not owner:
            self._load(path, trail)
        elif rules and owner.is_function and self._recorded and self._recorded.measures(path):
            first, last = (self._recorded.statement_at(owner, n) for n in (lead.first, lead.last))
            if last:
                self._look_up(owner, first[0] if first else owner.line, last[1], trail)
            else:
                self._look_up(owner, owner.line, owner.end_line, trail)
                self._use(owner, trail)
        else:
            self._use(owner, trail)

    def _look_up(self, function: Defined, first: int, last: int, trail: Trail) -> None:
        assert self._recorded
        if (function.path, first, last) not in self._ran:
            self._ran.add((function.path, first, last))
            for test in self._recorded.tests(self._recorded.ran(function, first, last).ever):
                if test not in self.tests:
                    self._take(Tests(test, "ran its lines"), trail)
            self._untraced.append((function, first, last, trail))

    def _trace(self) -> None:
        assert self._keepers
        untraced, self._untraced = self._untraced, []
        for function, first, last, trail in untraced:
            self._queue += ((x, trail) for x in self._keepers.of(function, first, last))

    def _use(self, used: Defined, trail: Trail) -> None:
        if used in self._used:
            return
        self._used[used] = trail
        self._unfollowed.append(used)
        if self._code.roles.get(used.path) == "test":
            self._choose(used)

    def _choose(self, used: Defined) -> None:
        trail = self._used[used]
        if rules := rules_for(used.path):
            for test in rules.tests_in(self._code, used):
                if used.is_test:
                    self.tests.setdefault(test, trail)
                else:
                    self._take(Tests(test, "is set up by it"), trail)
        elif self._code.roles.get(used.path) == "test":
            self.tests.setdefault(used.path, trail)

    def _call(self, function: Defined, trail: Trail) -> None:
        """A call that enters it is in its coverage. This adds those that fail on the way in."""
        self._look_up(function, function.line, function.end_line, trail)
        node = self._code.node(function.path, function.key)
        for edge in self._code.graph.edges.into_by_target([node], ("call", "implicit")):
            lead = Runs(edge.origin.path, edge.line, edge.line, _how(edge), edge.origin.key)
            self._queue.append((lead, trail))

    def _load(self, path: str, trail: Trail) -> None:
        if path in self._loaded:
            return
        self._loaded[path] = trail
        self._unsearched_files.append(path)
        if rules := rules_for(path):
            if rules.is_test_file(self._code, path):
                self.tests.setdefault(path, trail)
            self._queue += ((lead, trail) for lead in rules.loaders(self._code, path))
        for importer, owner, line in self._code.importers.get(path, ()):
            is_new = owner or importer not in self._loaded
            if is_new and (not rules or rules.is_loaded_by(self._code, path, importer)):
                self._queue.append((Runs(importer, line, line, "imports it", owner), trail))

    def _follow_edges(self) -> None:
        code = self._code
        used = {code.node(each.path, each.key): each for each in self._unfollowed[:_BATCH]}
        del self._unfollowed[:_BATCH]
        self._unsearched += used.values()
        self._followed |= used
        finder, roles = code.graph.edges, code.roles
        edges = finder.into_by_target(used, FOLLOWED_KINDS)
        edges += finder.into_by_name(sorted(used), FOLLOWED_KINDS)
        # Most edges come from inside tests, and the matter may be settled without them.
        now: list[Edge] = []
        later: list[Edge] = []
        for edge in edges:
            _, path, key = edge.origin
            (later if key and roles.get(path) == "test" else now).append(edge)
        self._test_edges.append(later)
        now = self._carrying(now)
        self._queue_origins(now)
        reached = {edge.target for edge in now}
        reached |= {x.target for x in self._carrying(x for x in later if x.target not in reached)}
        for node, each in used.items():
            leads = (rules_for(each.path) or _NO_RULES).unwritten_users(code, each, node in reached)
            self._queue += ((lead, self._used[each]) for lead in leads)

    def _follow_test_edges(self) -> None:
        batches, self._test_edges = self._test_edges, []
        for edges in batches:
            self._queue_origins(self._carrying(edges))

    def _carrying(self, edges: Iterable[Edge]) -> list[Edge]:
        """Those that carry an effect, the surest first."""
        code, surest = self._code, ordered(edges)
        code.load_definitions({edge.origin.path for edge in surest if edge.kind == "type"})
        return [
            edge
            for edge in surest
            if edge.origin != (target := edge.target)
            and (rules_for(target.path) or _NO_RULES).follows(code, self._followed[target], edge)
        ]

    def _queue_origins(self, edges: Iterable[Edge]) -> None:
        sites = set()
        for edge in edges:
            origin, target, line, _, _ = edge
            if (site := (origin, line) if self._recorded else origin) not in sites:
                sites.add(site)
                lead = Runs(origin.path, line, line, _how(edge), origin.key)
                self._queue.append((lead, self._used[self._followed[target]]))

    def _search(self) -> None:
        used, self._unsearched = self._unsearched, []
        files, self._unsearched_files = self._unsearched_files, []
        for each in used:  # Outside test files there are few tests, so asking could wait.
            if self._code.roles.get(each.path) != "test":
                self._choose(each)
        for rules, some in _by_rules((each.path, each) for each in used):
            self._queue += ((x, self._used[of]) for of, x in rules.hidden_users(self._code, some))
        for rules, paths in _by_rules((path, path) for path in files):
            found = rules.hidden_loaders(self._code, paths)
            self._queue += ((lead, self._loaded[path]) for path, lead in found)

    def _stop_if_nearly_all(self) -> None:
        if len(self.tests) < LARGE_SUITE_FILES * NEARLY_ALL or self.everything:
            return
        files = self._code.kept(_test_files)
        whole = len(files & self.tests.keys())
        if len(files) >= LARGE_SUITE_FILES and whole >= len(files) * NEARLY_ALL:
            causes = Counter(_first_loaded(trail) for trail in self.tests.values())
            cause = causes.most_common(1)[0][0]
            self.everything = (
                f"the change reaches code that runs as {cause} is loaded, "
                f"and so at least {whole} of the {len(files)} test files"
            )


def _first_loaded(trail: Trail) -> str:
    return next((x.path for x in trail.steps() if x.name == x.path), trail.step.path)


def _test_files(code: Code) -> set[str]:
    return {path for path, _ in code.holding_tests}


def _is_about_loading(lead: Lead) -> bool:
    return lead.key == "" if isinstance(lead, Runs) else isinstance(lead, Loads | Everything)


def _how(edge: Edge) -> str:
    verb = _VERBS.get(edge.kind, "calls it")
    return f"possibly {verb}" if edge.doubt else verb


def _by_rules(items: Iterable[tuple[str, T]]) -> Iterator[tuple[Rules, list[T]]]:
    groups = defaultdict(list)
    for path, item in items:
        if rules := rules_for(path):
            groups[rules].append(item)
    return iter(groups.items())
