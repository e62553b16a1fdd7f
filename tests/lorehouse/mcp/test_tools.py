import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorehouse.mcp import paging
from tests.support.agents import in_process, over_http, serving, sync
from tests.support.cli import HANG_SECONDS, Cli
from tests.support.crashes import FILES, PRICES
from tests.support.git import Repo
from warehouse.errors import InputError, LorehouseError
from warehouse.tokens import create_token, revoke_token
from warehouse.workspace import Workspace

VAULT = {
    "vault/keys.py": "from shop.prices import tax\n\n\ndef unseal_tax():\n    return tax({})\n"
}
FRAME = {"filename": "src/shop/prices.py", "function": "tax", "lineno": 11, "in_app": True}
EVENT = {
    "event_id": "a" * 32,
    "platform": "python",
    "exception": {"values": [{"type": "KeyError", "stacktrace": {"frames": [FRAME]}}]},
}
EVERY_TOOL = {
    "repositories": {},
    "search": {"text": "tax"},
    "ask": {"question": "who calls tax?"},
    "context": {"task": "round the tax"},
    "graph": {"query": "callers", "name": "tax"},
    "select_tests": {"base": "HEAD", "head": "HEAD"},
    "fix_brief": {"issue": "SHOP-1"},
    "review": {"base": "HEAD", "head": "HEAD"},
    "verify": {"base": "HEAD", "head": "HEAD"},
    "findings": {"now": True},
    "recall": {"question": "tax"},
    "remember": {"text": "Tax is in cents.", "kind": "decision"},
    "task": {"action": "list"},
}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    workspace, shop, vault = (
        Workspace(folder / "home"),
        Repo(folder / "shop"),
        Repo(folder / "vault"),
    )
    head = shop.commit(FILES | {"pyproject.toml": '[project]\nname = "shop"\n'})
    vault.commit(VAULT)
    sync(workspace, shop)
    sync(workspace, vault)
    (event := folder / "event.json").write_text(json.dumps(EVENT))
    with (
        serving(workspace) as url,
        in_process(workspace, shop.path / "src") as local,
        over_http(url) as remote,
        over_http(
            url, create_token(workspace, "scoped", ["shop"], "write"), mode="legacy"
        ) as scoped,
    ):
        yield SimpleNamespace(**locals())


@pytest.fixture
def edited(team):
    new = "\n\ndef gross(order):\n    return tax(order) + 1\n"
    team.shop.write({"src/shop/prices.py": PRICES.replace("/ 100", "// 100") + new})
    yield team.shop.git("diff", "--binary", "HEAD")
    team.shop.write({"src/shop/prices.py": PRICES})


def test_both_transports_list_the_same_few_tools_and_mark_those_that_write(team):
    tools = team.local.tools()

    assert tools == team.remote.tools() == team.scoped.tools()
    assert [tool.name for tool in tools] == [*EVERY_TOOL]
    writers = [x.name for x in tools if not x.annotations.read_only_hint]
    assert writers == ["verify", "remember", "task"]
    listing = json.dumps([tool.model_dump(exclude_none=True) for tool in tools])
    assert len(listing) < 13_000 and "anyOf" not in listing and "$ref" not in listing
    assert "`recall`" in team.remote.client.instructions


def test_questions_are_about_the_checkout_unless_they_name_sources(team):
    assert re.search(r"shop .* ready .*\(your checkout\)", team.local.ok("repositories"))
    assert "shop: src/shop/prices.py:1-12" in team.local.ok("search", text="tax subtotal")
    assert "vault" not in team.local.ok("search", text="unseal")
    assert "vault/keys.py" in team.local.ok("search", text="unseal", sources=["vault"])
    assert "vault/keys.py" in team.remote.ok("search", text="unseal")
    assert "[1] shop: src/shop/" in team.local.ok("ask", question="who calls region_of?")
    assert "def tax" in team.local.ok("context", task="round the tax", symbols=["tax"])
    assert "vault:vault/keys.py:5" in team.local.ok("graph", query="callers", name="tax")
    assert "src/shop" in team.remote.ok("repositories", repo="shop")


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ({"query": "symbol", "name": "tax"}, "owners: @example/payments"),
        ({"query": "callers", "name": "tax"}, "src/shop/views.py:10"),
        ({"query": "callees", "name": "tax"}, "region_of"),
        ({"query": "tests", "name": "src/shop/prices.py"}, "test_tax"),
        ({"query": "impact", "name": "region_of"}, "POST /checkout"),
        ({"query": "trace", "name": "checkout", "to": "region_of"}, "1 resolved path"),
        ({"query": "entries", "name": "region_of", "without": "tax"}, "No such path"),
        ({"query": "routes"}, "/checkout"),
        ({"query": "rules"}, "does not exist"),
    ],
)
def test_one_tool_answers_every_question_about_the_graph(team, question, expected):
    assert expected in (answer := team.scoped.ok("graph", **question)) and "vault" not in answer


def test_a_local_server_sees_uncommitted_edits_and_a_remote_one_takes_a_diff(team, edited):
    assert "gross" in team.local.ok("graph", query="callers", name="tax")
    assert "gross" not in team.scoped.ok("graph", query="callers", name="tax")
    assert "checkout" in team.local.ok("graph", query="impact", base="HEAD")
    file = str(team.shop.path / "src/shop/prices.py")
    assert "test_tax" in team.local.ok("graph", query="tests", name=file)

    selected = team.local.ok("select_tests")

    assert "tests/test_prices.py" in selected and "test_other" not in selected
    assert team.scoped.ok("select_tests", base=team.head, diff=edited) == selected
    assert "No test has to run" in team.scoped.ok("select_tests", base="main", head="main")
    assert "Every test runs: 'gone'" in team.scoped.ok("select_tests", base="gone", head="main")


def test_only_a_local_agent_can_name_a_file(team):
    assert "subtotal" in team.local.ok("fix_brief", issue=str(team.event))
    assert "names no issue" in team.remote.error("fix_brief", issue=str(team.event))
    for path in (str(team.event), "../event.json", str(team.shop.path / "src/shop/prices.py")):
        team.remote.error("remember", repo="shop", text="A note.", evidence=[path])
        team.remote.error("recall", repo="shop", paths=[path])


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("graph", {"query": "callers", "name": "region_off"}, "did you mean"),
        ("graph", {"query": "callers"}, "callers needs `name`"),
        ("graph", {"query": "callers", "name": "tax", "to": "x"}, "only for the query trace"),
        ("graph", {"query": "impact", "base": "HEAD"}, "needs your checkout"),
        ("search", {"query": "tax"}, "search takes text, sources, limit"),
        ("search", {"text": "tax", "limit": 0}, "limit"),
        ("search", {"text": "tax", "cursor": "nonsense"}, "cursor is unknown"),
        ("select_tests", {"repo": "shop"}, "cannot see your checkout"),
        ("select_tests", {"repo": "shop", "base": "main", "diff": "+x"}, "all that `git diff`"),
        ("context", {"task": "round"}, "give `repo`: one of shop, vault"),
        ("remember", {"repo": "shop", "text": "Tax is slow."}, "needs evidence"),
        ("remember", {"repo": "shop", "text": "So.", "status": "kept"}, "unknown field `status`"),
        ("task", {"repo": "shop", "action": "show", "text": "Done"}, "show takes no `text`"),
    ],
)
def test_a_bad_call_is_a_tool_error_of_one_line(team, tool, arguments, message):
    assert message in team.remote.error(tool, **arguments)


def test_an_empty_workspace_is_an_error_and_never_an_empty_result(workspace, tmp_path):
    with in_process(workspace, tmp_path) as agent:
        for tool, arguments in EVERY_TOOL.items():
            assert "no sources yet" in agent.error(tool, **arguments)


@pytest.mark.parametrize("tool", EVERY_TOOL)
def test_to_a_scoped_token_another_source_is_as_if_absent(team, tool):
    def refusal(name):
        where = {"sources": [name]} if tool in ("search", "ask") else {"repo": name}
        return team.scoped.error(tool, **EVERY_TOOL[tool], **where).replace(name, "NAME")

    assert refusal("vault") == refusal("absent")
    call = team.scoped.error if tool == "fix_brief" else team.scoped.ok
    assert not re.search("vault|unseal", call(tool, **EVERY_TOOL[tool]))


def test_a_failure_that_could_name_a_source_is_kept_from_a_scoped_token(team, monkeypatch):
    def fail(*_, **__):
        raise LorehouseError("vault is damaged")

    monkeypatch.setattr("lorehouse.searching.search", fail)

    assert team.remote.error("search", text="tax") == "vault is damaged"
    assert "its log says why" in team.scoped.error("search", text="tax")


def test_a_read_token_cannot_write_and_a_persons_token_only_suggests(team):
    with over_http(team.url, create_token(team.workspace, "reader", ["shop"])) as reader:
        assert "may only read" in reader.error("remember", **EVERY_TOOL["remember"])
        assert "may only read" in reader.error("task", action="start", text="Round the tax")
        reader.ok("task", action="list")
    with over_http(
        team.url, create_token(team.workspace, "ada", ["shop"], "write", "person")
    ) as ada:
        assert "Suggested as" in ada.ok("remember", text="Ship on Mondays.", kind="decision")
        assert re.search("UNREVIEWED.*ada", ada.ok("recall", question="ship"))


def test_a_task_goes_from_request_to_close(team, edited):
    started = team.local.ok("task", action="start", text="Round the tax", symbols=["tax"])
    [task_id] = re.findall(r"\b[0-9a-f]{8}\b", team.scoped.ok("task", action="list"))
    team.local.ok(
        "task", action="research", text="It truncates.", not_applicable={"errors": "None"}
    )
    team.local.ok("task", action="decide", text="Round down.")

    assert task_id in started
    assert "test_prices" in team.local.ok("task", action="build")
    team.local.ok("task", action="close", text="Done.")
    assert "Round down." in team.scoped.ok("task", action="show", id=task_id)
    assert team.local.ok("task", action="list") == "no open tasks"


def test_what_is_remembered_in_a_paired_worktree_stays_there(team, tmp_path):
    Cli(team.workspace.home, team.shop.path).ok("worktree", "add", "fees", tmp_path / "fees")
    (tmp_path / "fees/src/shop/fees.py").write_text("def fee():\n    return 3\n")

    with in_process(team.workspace, tmp_path / "fees") as agent:
        agent.ok("remember", text="The fee is flat.", evidence=["fee"])
        assert "is flat" in agent.ok("recall", symbols=["fee"])

    for other in (team.local, team.remote):
        assert "is flat" not in other.ok("recall", question="flat fee")


def test_a_slow_tool_holds_up_no_other(team, monkeypatch):
    started, released = threading.Event(), threading.Event()

    def slow(*_, **__):
        started.set()
        assert released.wait(HANG_SECONDS)
        raise InputError("released")

    monkeypatch.setattr("lorehouse.searching.search", slow)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(team.remote.error, "search", text="tax")
        assert started.wait(HANG_SECONDS)
        team.remote.ok("repositories")
        released.set()
        assert waiting.result() == "released"


def test_a_long_reply_comes_in_pages_that_only_its_reader_can_turn(team, monkeypatch):
    whole = team.scoped.ok("search", text="tax")
    monkeypatch.setattr(paging, "PAGE_CHARACTERS", 150)
    page, read = team.scoped.ok("search", text="tax"), ""
    while more := re.search(r'\n\[page .*cursor="(.*)"\]$', page):
        assert "cursor is unknown" in team.remote.error("search", text="tax", cursor=more[1])
        read, page = read + page[: more.start()], team.scoped.ok("search", cursor=more[1])

    assert read and read + page == whole


@given(st.lists(st.integers(0, 40_000), max_size=6))
@settings(max_examples=25, derandomize=True, deadline=None)
def test_pages_are_bounded_and_lose_nothing(lengths):
    text, pages = "\n".join("x" * n for n in lengths), paging.Pages()
    page, read = pages.first("ada", text), ""
    while more := re.search(r'\n\[page .*cursor="(.*)"\]$', page):
        assert more.start() <= paging.PAGE_CHARACTERS
        read, page = read + page[: more.start()], pages.at("ada", more[1])
    assert read + page == text and len(page) <= paging.PAGE_CHARACTERS


def test_another_replica_has_the_next_page(tmp_path):
    one, other = paging.SharedPages(tmp_path), paging.SharedPages(tmp_path)
    first = one.first("ada", "x" * paging.PAGE_CHARACTERS + "the end")
    cursor = re.search(r'cursor="(.*)"', first)[1]
    assert other.at("ada", cursor) == "the end"
    with pytest.raises(InputError):
        other.at("bob", cursor)
    for _ in range(paging.MOST_KEPT + 5):
        one.first("ada", "x" * 20_000)
    assert len([*tmp_path.iterdir()]) == paging.MOST_KEPT


def test_only_so_much_is_kept_for_paging():
    pages = paging.Pages()
    key = re.search(r'cursor="(.*)-2"', pages.first("ada", "x" * 1_000_000))[1]
    assert pages.at("ada", f"{key}-{paging.MOST_PAGES}").endswith("left out: ask for less]")
    for _ in range(paging.MOST_KEPT):
        pages.first("ada", "x" * 20_000)
    with pytest.raises(InputError, match="too old"):
        pages.at("ada", f"{key}-2")


def test_the_endpoint_admits_as_the_api_does(team):
    token = create_token(team.workspace, "brief", None)
    accept = {"Accept": "application/json, text/event-stream"}

    with httpx2.Client(headers=accept, verify=False, trust_env=False) as http:

        def status(**headers):
            ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
            return http.post(team.url, json=ping, headers=headers).status_code

        assert status() == status(Host="lore.example", Authorization=f"Bearer {token}") == 200
        assert status(Host="lore.example") == status(Origin="https://pages.example") == 401
        assert status(Via="1.1 proxy") == 401
        revoke_token(team.workspace, "brief")
        assert status(Authorization=f"Bearer {token}") == 401
        assert http.get(team.url).status_code == 405
        as_json = {"Content-Type": "application/json"}
        assert http.post(team.url, content=b"{", headers=as_json).status_code == 400
