import re
from html import unescape

import pytest

from lorehouse.findings.listing import drop_review, find_finding, store_review
from lorehouse.memory.listing import show_fact
from lorehouse.memory.place import Place
from lorehouse.memory.reviewing import stamp_of
from tests.support.pages import PAGES, SCRIPT, browser, finding, person, suggest, words
from tests.support.sentry import Sentry, crash, sentry_source
from tests.support.services import TOKEN_ENV
from warehouse.errors import LorehouseError
from warehouse.tokens import create_token


@pytest.fixture(scope="module")
def ada(team):
    return browser(team, person(team, "ada"))


def test_every_page_escapes_what_others_wrote_and_has_the_policy(ada):
    for path in (*PAGES, f"/ask?q={SCRIPT}", f"/symbols?q={SCRIPT}", f'/insights?rule=">{SCRIPT}'):
        page = ada.get(path)
        assert page.status_code == 200, words(page)
        assert page.text.count("<script") == 1 and "<img src=x" not in page.text
        assert "javascript:" not in page.text
        assert "default-src 'none'" in page.headers["content-security-policy"]


def test_a_limited_reader_sees_nothing_of_other_sources(team, ada):
    limited = browser(team, person(team, "limited", ["shop"]))
    for path in ("/", "/ask?q=who+calls+charge", "/symbol?name=charge", "/memory", "/insights"):
        assert "vault" in ada.get(path).text
    for path in PAGES:
        page = limited.get(path)
        assert page.status_code == 200 and not re.search("vault|unseal", page.text), path
    for path in ("/wiki/{}/", "/memory?repo={}", "/insights?repo={}", "/ask?source={}"):
        hidden, absent = (limited.get(path.format(name)) for name in ("vault", "other"))
        assert hidden.status_code == 404 and hidden.text.replace("vault", "other") == absent.text
    assert limited.get("/symbol?name=unseal").status_code == 404


def test_a_symbol_is_found_and_shown_with_all_that_is_known(ada):
    [link] = re.findall(r'href="(/symbol\?[^"]+)"', ada.get("/symbols?q=BILL+arg").text)
    page = ada.get(unescape(link))

    drawn = re.findall(r'<text x="12" y="19">(\w+)<', page.text)
    assert sorted(drawn) == ["charge", "pay", "test_pay", "unseal"]
    for said in ("return order.total", "Tests 1 test_pay", f"It never retries {SCRIPT} unreviewed"):
        assert said in words(page)


def test_a_symbol_shows_its_open_errors(indexed, monkeypatch):
    workspace = indexed({"shop/cart.py": "def total(cart):\n    return cart['price']\n"}, "shop")
    monkeypatch.setenv(TOKEN_ENV, "token-for-tests")
    with Sentry() as sentry:
        sentry.add(crash(("shop/cart.py", "total", 2), value=SCRIPT))
        sentry_source(workspace, sentry, repo="shop").pull()
    page = browser(workspace, needs_tokens=False).get("/symbol?name=total")
    assert f"Open errors 1 KeyError: {SCRIPT} SHOP-1" in words(page)


def test_a_source_of_an_answer_links_to_its_first_definition(indexed):
    workspace = indexed({"a.py": "def push_cart():\n    pass\n\ndef pop_cart():\n    pass\n"})
    client = browser(workspace, needs_tokens=False)
    [link] = re.findall(r'href="(/symbol\?[^"]+)"', client.get("/ask?q=push+pop+cart").text)
    assert '<h1 class="symbol">push_cart<' in client.get(link).text


def test_a_follow_up_knows_its_subject_and_another_sites_link_asks_nothing(ada):
    first = ada.get("/ask?q=where+is+pay+defined")
    carried = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', first.text))
    asked = {name: unescape(value) for name, value in carried.items()} | {"q": "who calls it?"}
    assert "test_pay" in ada.get("/ask", params=asked).text
    linked = ada.get("/ask?q=who+calls+pay", headers={"Sec-Fetch-Site": "cross-site"})
    assert 'value="who calls pay"' in linked.text and "test_pay" not in linked.text


def review(client, fact, action, *rivals, **more):
    form = {"repo": "shop", "id": fact.id, "seen": stamp_of([fact, *rivals]), "action": action}
    return client.post("/memory", data=form | {"against": [x.id for x in rivals]} | more)


def stored(team, fact):
    return show_fact(Place(team, "shop"), fact.id).fact


def test_an_edit_of_a_fact_that_has_changed_is_handed_back(team, ada):
    fact = suggest(team, "Totals are in cents.")
    assert review(ada, fact, "edit", text="Cents.\r\nAlways.").status_code == 200

    late = review(ada, fact, "edit", text="Pennies.")

    assert late.status_code == 400 and "not saved:Pennies." in words(late)
    now = stored(team, fact)
    assert (now.text, now.status, now.reviewer) == ("Cents.\nAlways.", "kept", "ada")


def test_a_disagreement_is_settled(team, ada):
    one, two = (suggest(team, f"Wait {n} s.", subject="wait", value=str(n)) for n in (1, 2))
    assert "Keep, and reject the other" in ada.get("/memory").text
    review(ada, one, "wins", two)
    assert [stored(team, each).status for each in (one, two)] == ["kept", "rejected"]


def test_only_a_person_who_may_write_there_decides(team):
    fact, found = suggest(team, "Cards only."), finding(f"Check {SCRIPT}")
    for client, status in (
        (browser(team, needs_tokens=False), 403),
        (browser(team, create_token(team, "agent", None, "write")), 403),
        (browser(team, person(team, "reader", access="read")), 403),
        (browser(team, person(team, "elsewhere", ["vault"])), 404),
    ):
        assert f'value="{fact.id}"' not in client.get("/memory").text
        assert review(client, fact, "keep").status_code == status
        assert not client.post("/insights", data={"id": found.id, "verdict": "wrong"}).is_success
    assert stored(team, fact).status == "suggested" and not find_finding(team, found.id).decision


def test_findings_are_filtered_paged_decided_and_restored(team, ada):
    def listed(query):
        return re.findall(r'id="finding-(\w+)"', ada.get(f"/insights?rule=many&{query}").text)

    many = [finding(f"Case {n}", rule="many", priority="low") for n in range(30)]
    store_review(team, "shop", 2, many)
    assert sorted(listed("") + listed("page=2")) == sorted(each.id for each in many)
    assert listed("page=99") == listed("page=2") and listed("priority=high") == []
    assert listed(f"q={many[7].id}") == [many[7].id]

    form = {"id": many[7].id, "reason": SCRIPT, "back": "/insights?show=dismissed"}
    page = ada.post("/insights", data=form | {"verdict": "wrong"})
    assert "Marked wrong by ada" in page.text and SCRIPT not in page.text
    assert listed("show=dismissed") == [many[7].id] and len(listed("page=2")) == 4
    ada.post("/insights", data=form | {"verdict": "undo"})
    assert listed("show=dismissed") == []
    drop_review(team, "shop", 2)


def test_a_failure_is_a_page_for_a_browser_and_json_for_a_program(ada):
    for path, status, said in (
        ("/nowhere", 404, "no page at this address"),
        ("/symbol?name=chrage", 404, "did you mean charge?"),
        ("/wiki/shop/nothing", 404, "nothing"),
        ("/insights?page=x", 400, "page"),
        ("/static/..%2Fsite.py", 404, "Not found"),
    ):
        page = ada.get(path)
        assert page.status_code == status and said in words(page) and "<html" in page.text
    assert "error" in ada.get("/nowhere", headers={"Accept": "*/*"}).json()


def test_the_overview_outlives_a_part_that_fails(team, ada, monkeypatch):
    def fail(*_, **__):
        raise LorehouseError("vault is damaged")

    monkeypatch.setattr("lorehouse.pages.overview.list_findings", fail)
    assert "Vault is damaged" in (said := words(ada.get("/"))) and "shop repo ready" in said
    said = words(browser(team, person(team, "curious", ["shop"])).get("/"))
    assert "its log says why" in said and "vault" not in said.lower()


def test_an_empty_workspace_says_what_to_do(workspace):
    client = browser(workspace, needs_tokens=False)
    for path in ("/", "/symbols", "/wiki", "/ask?q=why", "/insights"):
        assert "lorehouse add" in words(client.get(path)), path
