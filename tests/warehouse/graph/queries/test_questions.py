import pytest

from tests.support.store_app import STORE_APP
from tests.support.trees import store_files
from warehouse.errors import InputError, NotIndexedError
from warehouse.graph.queries import impact as impacts
from warehouse.graph.queries import reach
from warehouse.graph.queries.details import details
from warehouse.graph.queries.graph import Graph
from warehouse.graph.queries.lookup import find_symbols
from warehouse.graph.queries.mermaid import flowchart
from warehouse.graph.queries.neighbours import callees, callers
from warehouse.graph.queries.routes import routes
from warehouse.graph.queries.trace import trace, trace_entries
from warehouse.store.snapshot import Snapshot
from warehouse.workspace import Workspace

CLIENT = {"shop.js": "export function reset() { return fetch('/open', { method: 'POST' }); }\n"}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("home"))
    store_files(workspace, STORE_APP)
    store_files(workspace, CLIENT, "client")
    return workspace


@pytest.fixture
def graph(stored):
    return Graph(Snapshot.newest(stored, ["app"]))


def names(dependents):
    return {each.symbol.qualified_name for each in dependents}


@pytest.mark.parametrize(
    "spelling",
    [
        "Storage.erase",
        "Storage::erase",
        "Storage#erase",
        "`Storage.erase()`",
        "store.orders.Storage.erase",
        "store/orders.py:Storage.erase",
        "orders.py::Storage::erase",
        "store/orders.py:6",
        "app:store/orders.py#Storage.erase",
    ],
)
def test_a_symbol_is_found_however_it_is_written(graph, spelling):
    [found] = find_symbols(graph, spelling)
    assert found.id == "app:store/orders.py#Storage.erase"


def test_an_unknown_name_is_an_error_with_suggestions(graph):
    with pytest.raises(InputError, match="did you mean purge"):
        callers(graph, "purg'e")


def test_no_graph_is_an_error_and_not_an_empty_answer(workspace):
    with pytest.raises(NotIndexedError):
        Graph(Snapshot.newest(workspace))


@pytest.mark.parametrize(
    "question", [details, callers, callees, impacts.tests_for, impacts.impact, trace_entries]
)
def test_an_ambiguous_name_lists_its_candidates(graph, question):
    paths = [each.path for each in question(graph, "total").candidates]
    assert paths == ["store/orders.py", "store/reports.py"]


def test_callers_keep_possible_edges_apart(graph):
    answer = callers(graph, "Storage.erase")
    assert [(x.caller, x.line) for x in answer.resolved] == [("Archive.erase", 11), ("purge", 15)]
    assert [x.caller for x in answer.possible] == ["purge_any"]
    assert answer.lower_bound
    assert answer.resolved[1].url.endswith("/store/orders.py#L15")


def test_a_call_of_a_base_method_may_reach_its_override(graph):
    answer = callers(graph, "Archive.erase")
    assert answer.resolved == []
    assert {x.caller: "overrides" in x.reason for x in answer.possible} == {
        "purge": True,
        "purge_any": False,
    }


def test_a_constant_has_readers(graph):
    assert [(x.caller, x.kind) for x in callers(graph, "LIMIT").resolved] == [
        ("Storage.erase", "read")
    ]


def test_an_answer_that_is_cut_short_says_so(graph):
    answer = callers(graph, "purge", limit=2)
    assert (len(answer.resolved), answer.total_resolved, answer.truncated) == (2, 7, True)
    assert "cut short" in answer.notes[0]


def test_callees_name_what_is_outside_too(graph):
    assert {x.target for x in callees(graph, "clean_up").resolved} == {"purge", "Storage"}
    assert callees(graph, "store/web.py:app").external == ["flask.Flask"]


def test_an_http_call_in_another_repository_is_a_caller(stored):
    answer = callers(Graph(Snapshot.newest(stored), ["app"]), "forgotten")
    assert [(x.repo, x.caller, x.kind) for x in answer.resolved] == [("client", "reset", "http")]


def test_details_join_the_graph_with_facts_and_owners(graph):
    storage = details(graph, "Storage")
    assert [x.name for x in (*storage.members, *storage.derived)] == ["erase", "Archive"]
    assert storage.owners == ["@shop/orders"]
    assert details(graph, "require_admin").environment == ["ADMIN_GROUP"]
    assert [x.pattern for x in details(graph, "forgotten").routes] == ["/open"]


def test_routes_can_be_filtered(graph):
    [route] = routes(graph, "staff").routes
    assert (route.method, route.pattern, route.guards) == (
        "POST",
        "/staff/purge",
        ["require_admin"],
    )


def test_trace_gives_each_step_with_its_line(graph):
    [path] = trace(graph, "forgotten", "Storage.erase").resolved
    assert [(x.target, x.line) for x in path.steps] == [
        ("clean_up", 42),
        ("purge", 46),
        ("Storage.erase", 15),
    ]


def test_trace_falls_back_to_possible_edges_and_admits_finding_nothing(graph):
    answer = trace(graph, "forgotten", "Archive.erase")
    assert (len(answer.resolved), len(answer.possible)) == (0, 1)
    nothing = trace(graph, "purge", "forgotten")
    assert (nothing.resolved, nothing.possible, nothing.lower_bound) == ([], [], True)


def starts(answer):
    return {path.route.pattern if path.route else path.start.path for path in answer.resolved}


def test_trace_finds_the_routes_and_entry_points_that_miss_a_check(graph):
    unguarded = {"/open", "/late", "/misordered", "store/cron.py"}
    assert starts(trace_entries(graph, "purge", without="require_admin")) == unguarded
    guarded = {"/decorated", "/checked", "/staff/purge"}
    assert starts(trace_entries(graph, "purge")) == unguarded | guarded


def test_a_guard_may_come_from_outside_the_repository(workspace):
    web = STORE_APP["store/web.py"].replace("store.auth", "some_library")
    store_files(workspace, STORE_APP | {"store/web.py": web, "store/auth.py": ""})
    graph = Graph(Snapshot.newest(workspace))
    found = starts(trace_entries(graph, "purge", without="admin_only"))
    assert "/decorated" not in found
    assert {"/checked", "/misordered"} <= found


def test_a_misspelt_guard_is_an_error_and_not_a_list_of_every_route(graph):
    with pytest.raises(InputError, match="nothing uses a guard"):
        trace_entries(graph, "purge", without="require_admn")


def test_tests_for_lists_those_that_surely_and_possibly_reach_a_symbol(graph):
    answer = impacts.tests_for(graph, "Storage.erase")
    assert (names(answer.resolved), names(answer.possible)) == ({"test_purge"}, {"test_purge_any"})


def test_impact_reaches_routes_and_tests_and_ranks_hotspots(graph):
    answer = impacts.impact(graph, "LIMIT")
    assert {"Storage.erase", "purge", "forgotten", "store/cron.py"} <= names(answer.resolved)
    assert names(answer.possible) == {"purge_any"}
    assert len(answer.routes) == 6
    assert names(answer.tests.resolved) == {"test_purge"}
    assert [(x.path, x.fan_in, x.test_files) for x in answer.hotspots[:1]] == [
        ("store/web.py", 1, 0)
    ]


def test_the_impact_of_an_untested_file_behind_routes_is_high(graph):
    answer = impacts.impact(graph, "store/auth.py")
    assert answer.risk.level == "high"
    assert "/staff/purge" in {route.pattern for route in answer.routes}


def test_a_search_that_is_cut_short_says_so(graph, monkeypatch):
    monkeypatch.setattr(reach, "MOST_POSSIBLE_NODES", 0)
    answer = impacts.tests_for(graph, "Storage.erase")
    assert answer.truncated
    assert "cut short" in answer.notes[0]


def test_a_trace_that_is_cut_short_before_its_origin_does_not_pass_for_no_path(graph, monkeypatch):
    assert trace(graph, "forgotten", "Archive.erase").possible
    monkeypatch.setattr(reach, "MOST_POSSIBLE_NODES", 0)
    answer = trace(graph, "forgotten", "Archive.erase")
    assert (answer.resolved, answer.possible, answer.truncated) == ([], [], True)
    assert "cut short" in answer.notes[0]


def test_a_flowchart_dashes_possible_edges(graph):
    assert flowchart(callers(graph, "Storage.erase")).splitlines() == [
        "flowchart LR",
        '    n0["Storage.erase"]',
        '    n1["Archive.erase"]',
        "    n1 --> n0",
        '    n2["purge"]',
        "    n2 --> n0",
        '    n3["purge_any"]',
        "    n3 -.-> n0",
    ]


def test_reading_a_variable_does_not_run_its_initialiser(workspace):
    code = "def connect(): ...\npool = connect()\ndef handle(): return pool\n"
    store_files(workspace, {"db.py": code})
    graph = Graph(Snapshot.newest(workspace))
    assert trace(graph, "handle", "connect").resolved == []
    assert [path.start.name for path in trace_entries(graph, "connect").resolved] == ["pool"]
