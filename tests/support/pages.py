"""A small team's workspace in which every kind of text tries to be a script, and a way in."""

import re
from html import unescape

from lorehouse.findings.listing import store_review
from lorehouse.memory.learning import learn
from lorehouse.memory.place import Place
from tests.support.api import api_client
from tests.support.git import Repo
from tests.support.memory import AGENT, indexed_place
from warehouse.findings.model import Evidence, Finding, finding_id
from warehouse.repos.crossing import update_cross_links
from warehouse.search.index import update_index
from warehouse.tokens import create_token

SCRIPT = "<script>window.ran=1</script>"
SHOP = {
    "pyproject.toml": '[project]\nname = "shop"\n',
    "shop/__init__.py": "",
    "shop/billing.py": f'def charge(order):\n    """Charges {SCRIPT}"""\n    return order.total\n',
    "till/cart.py": "from shop.billing import charge\n\ndef pay(cart):\n    return charge(cart)\n",
    "web/<img src=x onerror=ran=1>.js": f'export class Till {{\n  "{SCRIPT}"() {{}}\n}}\n',
    "tests/test_cart.py": "from till.cart import pay\n\ndef test_pay():\n    pay(1)\n",
    "README.md": f"# Shop {SCRIPT}\n\n## Refunds\n\nRefunds take days {SCRIPT}, by `charge`.\n",
}
VAULT = {"vault/keys.py": "from shop.billing import charge\n\ndef unseal():\n    charge(1)\n"}
PAGES = (
    *("/", "/ask?q=who+calls+charge", "/ask?q=how+long+do+refunds+take", "/symbols", "/wiki"),
    *("/symbols?q=e", "/symbol?name=charge", "/symbol?name=Till", "/memory", "/insights?now=true"),
    *("/wiki/shop/", "/wiki/shop/dependencies", "/wiki/shop/modules/shop"),
)


def furnish(workspace, folder):
    for name, files in (("shop", SHOP), ("vault", VAULT)):
        repo = Repo(folder / name)
        repo.commit(files)
        indexed_place(workspace, repo, name)
        update_index(workspace, name)
    update_cross_links(workspace)
    suggest(workspace, f"It never retries {SCRIPT}")
    learn(Place(workspace, "vault"), AGENT, "The vault is sealed.", ["unseal"])
    store_review(workspace, "shop", 1, [finding(f"Check {SCRIPT}", url="javascript:ran=1")])
    store_review(workspace, "vault", 1, [finding("Mind the vault", "vault")])
    return workspace


def suggest(workspace, text, **options):
    return learn(Place(workspace, "shop"), AGENT, text, ["charge"], **options).fact


def finding(title, repo="shop", **fields):
    place = {"path": "shop/billing.py", "start_line": 1, "end_line": 1}
    usual = {"rule": "risky", "priority": "high", "task": f"Fix this:\n{title}"}
    evidence = (Evidence(says=title, source=repo, **place),)
    named = {"id": finding_id("risky", repo, title), "title": title, "repo": repo}
    return Finding(evidence=evidence, **place | named | usual | fields)


def browser(workspace, token=None, *, needs_tokens=True):
    """Sends what a browser on one of our pages would, and is signed in if given a token."""
    client = api_client(workspace, needs_tokens=needs_tokens)
    client.headers.update({"Accept": "text/html", "Origin": str(client.base_url)})
    if token:
        signing_in = client.post("/sign-in", data={"token": token}, follow_redirects=False)
        assert signing_in.status_code == 303
    return client


def person(workspace, name, sources=None, access="write"):
    return create_token(workspace, name, sources, access, "person")


def words(response):
    """What the page says, without its tags."""
    return " ".join(unescape(re.sub(r"<[^>]*>", "", response.text)).split())
