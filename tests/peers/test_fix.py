"""From a real crash under sentry-sdk to a branch on Gitea and a draft on an emulated GitHub."""

import sys
from pathlib import Path

import httpx

from tests.peers.emulator import emulating
from tests.peers.gitea import gitea
from tests.peers.programs import run
from tests.support.fixing import ScriptedAgent, configure_fix
from tests.support.git import Repo
from tests.support.loopback import TOKEN
from tests.support.sentry import Sentry
from tests.support.services import TOKEN_ENV

SEED = {
    "tokens": {TOKEN: {"login": "acme", "scopes": ["repo"]}},
    "github": {
        "users": [{"login": "acme"}],
        "repos": [{"owner": "acme", "name": "shop", "auto_init": True}],
    },
}
BRANCH = "lorehouse/fix-shop-1"
MAIN = """\
import sys

import sentry_sdk

from shop.checkout import checkout

sentry_sdk.init(dsn=sys.argv[1], release=sys.argv[2], auto_enabling_integrations=False)
try:
    checkout([{"price": 4}], "SPRING")
except Exception:
    sentry_sdk.capture_exception()
sentry_sdk.flush(60)
"""
CHECKOUT = """\
from shop.prices import discounted


def checkout(items, code):
    return discounted(sum(item["price"] for item in items), code)
"""
PRICES = """\
RATES = {"HALF": 0.5}


def rate_of(code):
    return RATES.get(code, 0)


def discounted(amount, code):
    return amount * (1 - rate_of(code))


def label(amount):
    return f"{amount} EUR"
"""
TEST = "from shop.checkout import checkout\n\n\ndef test_{}():\n    assert checkout({}) == {}\n"
GUILTY = PRICES.replace("RATES.get(code, 0)", "RATES.get(code)")
RELEASED = GUILTY.replace("EUR", "euros").replace(
    "(1 - rate_of(code))", "(1 - rate_of(code))  # Net."
)
MOVED = f'"""What things cost."""\n\nCURRENCY = "EUR"\n{RELEASED}'


def test_a_crash_becomes_a_draft_pull_request(cli, workspace, tmp_path, monkeypatch):
    app = Repo(tmp_path / "app")
    files = {"main.py": MAIN, "shop/__init__.py": "", "shop/checkout.py": CHECKOUT}
    files["tests/test_checkout.py"] = TEST.format("half", '[{"price": 4}], "HALF"', 2)
    files["tests/test_other.py"] = "def test_other():\n    assert 1 + 1 == 2\n"
    app.commit(files | {"shop/prices.py": PRICES}, "Start the shop")
    guilty = app.commit({"shop/prices.py": GUILTY}, "Tidy up")
    app.commit({"shop/prices.py": GUILTY.replace("EUR", "euros")}, "Spell out the currency")
    release = app.commit({"shop/prices.py": RELEASED}, "Explain the amount")

    with (
        Sentry() as sentry,
        gitea("acme") as (forge, forge_token),
        emulating("github", SEED, tmp_path) as github,
        api(f"{forge}/api/v1", forge_token) as forge_api,
        api(f"{github}/repos/acme/shop", TOKEN) as github_api,
    ):
        run(sys.executable, "-B", "main.py", sentry.dsn, release, cwd=app.path)
        forge_api.post("user/repos", json={"name": "shop", "private": True}).raise_for_status()
        writable = f"{forge.replace('//', f'//acme:{forge_token}@')}/acme/shop.git"
        app.git("push", writable, "main")
        monkeypatch.setenv(TOKEN_ENV, TOKEN)
        monkeypatch.setenv("FORGE_TOKEN", forge_token)
        cli.ok("add", "repo", f"{forge}/acme/shop.git", "--token-env", "FORGE_TOKEN")
        about_shop = ("acme/shop", "--repo", "shop", "--token-env", TOKEN_ENV)
        cli.ok("add", "sentry", *about_shop, "--name", "errors", "--api-url", sentry.url)
        cli.ok("sync")

        moved = {"shop/prices.py": None, "shop/pricing.py": RELEASED}
        app.commit(moved | {"shop/checkout.py": CHECKOUT.replace("prices", "pricing")}, "Rename")
        today = app.commit({"shop/pricing.py": MOVED}, "Name the currency")
        app.git("push", writable, "main")
        cli.ok("sync")
        brief = cli.json("fix", "SHOP-1")
        now = brief["failing"]["now"]
        assert (now["symbol"]["name"], now["path"]) == ("discounted", "shop/pricing.py")
        assert "1 - rate_of(code)" in MOVED.split("\n")[now["line"] - 1]
        assert brief["suspects"][0]["commit"] == guilty

        agent = ScriptedAgent(tmp_path / "agent")
        regression = TEST.format("unknown", '[{"price": 4}], "SPRING"', 4)
        agent.will(
            {"shop/pricing.py": MOVED.replace("RATES.get(code)", "RATES.get(code, 0)")}
            | {"tests/test_codes.py": regression},
            {"NOTES.md": "Unknown codes give no discount.\n"},
        )
        pytest = [sys.executable, "-m", "pytest", "-q"]
        configure_fix(workspace, agent=agent.command, repos={"shop": {"test": pytest}})
        cli.ok("add", "github", *about_shop, "--name", "hub", "--api-url", github)
        made = cli.json("fix", "SHOP-1", "--open-pr")
        assert made["state"] == "verified"
        before, after, selected = made["verdict"]["checks"]
        assert "TypeError" in before["output"] and "1 passed" in after["output"]
        assert "2 passed" in selected["output"]

        def tip(branch):
            return forge_api.get(f"repos/acme/shop/branches/{branch}").json()["commit"]["id"]

        assert (tip(BRANCH), tip("main")) == (made["commit"], today)
        [pull] = github_api.get("pulls").json()
        assert (pull["draft"], pull["head"]["ref"], pull["base"]["ref"]) == (True, BRANCH, "main")
        assert brief["issue"]["url"] in pull["body"] and guilty[:7] in pull["body"]
        seen = str(agent.turns) + Path(made["worktree"], ".git/config").read_text()
        assert forge_token not in seen and TOKEN not in seen

        again = cli.ok("fix", "SHOP-1", "--open-pr")
        [pull] = github_api.get("pulls").json()
        assert "Updated draft pull request" in again.out
        assert tip(BRANCH) != made["commit"] and tip(BRANCH) in pull["body"]


def api(url, token):
    return httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=120)
