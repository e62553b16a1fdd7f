"""The pages in headless Chromium, with npm's oidc-provider as the team's provider."""

import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from lorehouse.findings.listing import find_finding
from lorehouse.memory.listing import show_fact
from lorehouse.memory.place import Place
from lorehouse.memory.reviewing import stamp_of
from tests.peers.programs import free_port, running, with_node
from tests.peers.test_mcp import OAUTH, PROVIDER, script
from tests.support.agents import serving
from tests.support.loopback import Answer, Loopback
from tests.support.pages import PAGES, SCRIPT, finding, furnish, person, suggest
from warehouse.workspace import Workspace

QUIET = (
    *("--disable-gpu", "--disable-quic", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
)
FINDING = finding(f"Check {SCRIPT}")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    workspace = furnish(Workspace(folder / "home"), folder)
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on the PATH"
    with serving(workspace) as url, sync_playwright() as playwright:
        yield SimpleNamespace(
            workspace=workspace,
            origin=url.removesuffix("/mcp"),
            token=person(workspace, "ada"),
            browser=playwright.chromium.launch(executable_path=chromium, args=QUIET),
        )


@pytest.fixture
def signed_in(site):
    def sign_in(**options):
        context = site.browser.new_context(base_url=site.origin, **options)
        sent = {"form": {"token": site.token}, "headers": {"Origin": site.origin}}
        context.request.post("/sign-in", max_redirects=0, **sent)
        return context.new_page()

    yield sign_in
    for context in site.browser.contexts:
        context.close()


def status_of(site, fact):
    return show_fact(Place(site.workspace, "shop"), fact.id).fact.status


def test_every_page_fits_a_phone_breaks_no_policy_and_asks_only_its_own_origin(site, signed_in):
    page, asked, complaints = signed_in(viewport={"width": 375, "height": 700}), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
    page.on("pageerror", complaints.append)
    unlabelled = "all => all.filter(each => !each.labels.length && !each.ariaLabel).length"

    for path in (*PAGES, "/ask", "/sign-in"):
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") == 375, path
        assert page.locator("h1").count() == 1
        assert not page.locator("input:visible, select, textarea").evaluate_all(unlabelled)

    assert not complaints and page.evaluate("document.cookie") == ""
    assert all(url.startswith(f"{site.origin}/") for url in asked)


def test_a_script_in_a_symbol_a_document_or_a_memory_is_only_text_even_with_no_policy(signed_in):
    page = signed_in(bypass_csp=True)
    for path, holder in (
        ("/symbols?q=script", "a.symbol"),
        ("/symbol?name=Till", ".code"),
        ("/symbol?name=charge", ".fact"),
        ("/ask?q=how+long+do+refunds+take", ".quoted"),
        ("/wiki/shop/modules/shop", ".statement"),
        ("/memory", ".fact"),
        ("/insights", "h3"),
    ):
        page.goto(path)
        expect(page.locator(holder, has_text=SCRIPT).first).to_be_visible()
        assert page.evaluate("[window.ran, document.scripts.length]") == [None, 1]
    page.goto("/symbols?q=script")
    page.locator("a.symbol").click()
    expect(page.locator("h1")).to_contain_text(SCRIPT)
    assert page.evaluate("window.ran") is None


def test_a_form_on_another_origin_changes_nothing(site, signed_in):
    page, fact = signed_in(), suggest(site.workspace, "No other site may keep this.")
    forms = {
        "memory": {"repo": "shop", "id": fact.id, "seen": stamp_of([fact]), "action": "keep"},
        "insights": {"id": FINDING.id, "verdict": "wrong"},
        "sign-out": {},
    }

    def form(_, path):
        fields = "".join(f'<input name="{k}" value="{v}">' for k, v in forms[path].items())
        html = f'<form method="post" action="{site.origin}/{path}">{fields}<button>Go</button>'
        return Answer(200, html.encode(), {"Content-Type": "text/html"})

    with Loopback(routes={"/(memory|insights|sign-out)": form}) as other:
        # Another port of the same host is the same site, so our cookie goes with its forms.
        for host, path in (*(("127.0.0.1", each) for each in forms), ("localhost", "memory")):
            page.goto(f"http://{host}:{other.server_port}/{path}")
            page.get_by_role("button").click()
            expect(page.get_by_role("alert")).to_contain_text("not sent from one of")

    assert status_of(site, fact) == "suggested"
    assert not find_finding(site.workspace, FINDING.id).decision
    page.goto("/memory")
    page.locator(f"#fact-{fact.id}").get_by_role("button", name="Keep", exact=True).click()
    expect(page.locator(f"#fact-{fact.id}")).to_have_count(0)
    assert status_of(site, fact) == "kept"


def test_the_button_copies_the_task_with_or_without_the_clipboard_api(signed_in):
    page = signed_in(permissions=["clipboard-read", "clipboard-write"])
    page.goto("/")
    button = page.locator(f"#finding-{FINDING.id} button", has_text="Cop")
    remove_api = "navigator.clipboard.writeText = undefined"  # As on plain http.
    for before in ("0", f"navigator.clipboard.writeText('').then(() => {remove_api})"):
        page.evaluate(before)
        button.click()
        expect(button).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == FINDING.task


def test_all_but_copying_works_without_javascript(site, signed_in):
    page, fact = signed_in(java_script_enabled=False), suggest(site.workspace, "It rounds up.")
    page.context.clear_cookies()
    page.goto("/sign-in?next=/ask")
    page.get_by_label("Token").fill(site.token)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Question").fill("who calls charge?")
    page.keyboard.press("Enter")
    page.locator(".quoted").get_by_role("link", name="pay", exact=True).click()
    page.locator("svg a", has_text="charge").click()
    expect(page.locator("h1")).to_have_text("charge")

    page.get_by_role("link", name="Memory").click()
    card = page.locator(f"#fact-{fact.id}")
    card.get_by_text("Edit").click()
    card.get_by_role("textbox").fill("It rounds down.")
    card.get_by_role("button", name="Save and keep").click()
    page.get_by_role("link", name="Kept").click()
    expect(card).to_contain_text("It rounds down.")

    page.get_by_role("link", name="Insights").click()
    card = page.locator(f"#finding-{FINDING.id}")
    card.get_by_label("Reason").fill("Next week.")
    page.keyboard.press("Enter")
    card.get_by_role("button", name="Later").click()
    page.get_by_role("link", name="Dismissed").click()
    expect(card).to_contain_text("Next week.")
    card.get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("/sign-in")
    assert not page.context.cookies()


def test_a_person_signs_in_at_the_teams_provider(site, tmp_path):
    port, fact = free_port(), suggest(site.workspace, "It is idempotent.")
    command = ["node", script(tmp_path / "provider", PROVIDER, "oidc-provider@9"), port]
    with (
        running(command, port, tmp_path / "provider.log", env=with_node()),
        serving(site.workspace, needs_tokens=True) as url,
        site.browser.new_context(base_url=url) as context,
    ):
        with site.workspace.settings_file.open("a") as settings:
            settings.write(OAUTH.format(issuer=f"http://127.0.0.1:{port}", url=url))
        page = context.new_page()
        page.goto("/memory")
        page.get_by_role("link", name="Continue with your team").click()
        page.locator("[name=login]").fill("grace")
        page.locator("[name=password]").fill("any")
        page.get_by_role("button", name="Sign-in").click()
        page.get_by_role("button", name="Continue").click()

        page.locator(f"#fact-{fact.id}").get_by_role("button", name="Reject").click()
        expect(page.locator(f"#fact-{fact.id}")).to_have_count(0)
        assert "vault" not in page.content()

    kept = show_fact(Place(site.workspace, "shop"), fact.id).fact
    assert (kept.status, kept.reviewer) == ("rejected", "grace")
