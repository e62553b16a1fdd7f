import pytest

from tests.support.documents import Folder
from tests.support.findings import Team
from warehouse.workspace import Workspace

BEFORE = {
    "shop/cart.py": (
        "class Cart:\n    def total(self): ...\n    def add_line(self): ...\n"
        "    def apply_coupon(self): ...\n\n\nclass Base: ...\n\n\n"
        "class Gift(Base):\n    def wrap(self): ...\n\n\n"
        "def compute_tax():\n    local_rate = 1\n\n\ndef moved_helper(): ...\n"
        "\n\ndef refund(): ...\n\n\ndef left_for_vendor(): ...\n"
    ),
    "shop/old_io.py": "class Socket:\n    def send_frame(self): ...\n",
    "shop/page.py": "class Page:\n    def first_link(self): ...\n",
    "shop/app.py": "x = 1\n",
    "web/api.ts": "export function fetchCart() {}\n",
    "tests/test_cart.py": "def make_order(): ...\n",
}
AFTER = dict.fromkeys(BEFORE) | {
    "shop/cart.py": (
        "class Cart:\n    def add_line(self): ...\n\n\nclass Base:\n    def wrap(self): ...\n\n\n"
        "class Gift(Base): ...\n"
    ),
    "shop/util.py": "def moved_helper(): ...\n\n\ndef total(): ...\n",
    "shop/page.py": "import parsing\n\n\nclass Page(parsing.Page): ...\n",
    "blob.bin.py": "left_for_vendor = 1\n" + "#" * (6 << 20),
}
STALE = {
    "Call `compute_tax()` first.": "function compute_tax",
    "Use shop.cart.compute_tax here.": "function compute_tax",
    "See `Cart.total`.": "method Cart.total",
    "Then `cart.apply_coupon(code)`.": "method Cart.apply_coupon",
    "Open a `Socket`.": "class Socket",
    "It is in shop/old_io.py.": "file shop/old_io.py",
    "The page calls `fetchCart`.": "function fetchCart",
    "The function compute_tax rounds.": "function compute_tax",
}
SOUND = (
    "Call `never_existed()`.",
    "Call `Cart.add_line` and `moved_helper()`.",
    "`Gift.wrap` is inherited.",
    "Ask for a `refund`.",
    "Set `local_rate` and call `make_order`.",
    "    from stripe import compute_tax",
    "Call `Page.first_link()`.",
    "Call `stripe.compute_tax`.",
    "The log says send_frame.",
    "Put this in your app.py.",
    "Call `left_for_vendor`.",
    "`compute_tax` was removed in 2.0.",
    "These are deprecated:\n\n- `compute_tax`",
    "# Upgrading\n\n## Tax\n\nChange `compute_tax` to the new call.",
    "```python\ndef compute_tax(): ...\n```",
)
RECORDS = (
    "CHANGELOG.md",
    "docs/release-notes/2.md",
    "docs/adr/7.md",
    "sep/sep-001.md",
    "docs/UPGRADING.md",
)


@pytest.fixture(scope="module")
def titles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stale")
    documents = {f"docs/{n}.md": text for n, text in enumerate([*STALE, *SOUND])}
    documents |= dict.fromkeys(RECORDS, "Call `compute_tax()`.")
    with pytest.MonkeyPatch.context() as patch:
        team = Team(Workspace(folder / "home"), folder, patch)
        team.commit(BEFORE | documents)
        team.push(AFTER)
        return [(documents[x.path], x.title) for x in team.listed("stale-document")]


@pytest.fixture
def team(workspace, tmp_path, monkeypatch):
    return Team(workspace, tmp_path, monkeypatch)


def test_only_what_once_existed_and_is_spoken_of_as_present_is_stale(titles):
    expected = {x: f"Mentions the {what}, which shop no longer has" for x, what in STALE.items()}
    assert sorted(titles) == sorted(expected.items())


def test_a_finding_follows_the_history_as_it_grows_or_is_rewritten(team):
    code = "def compute_tax(): ...\n"
    team.push({'ta"x é.py': code, "README.md": "Call `compute_tax`."})
    assert team.listed("stale-document") == []
    git = team.repos["shop"].git
    git("switch", "--create", "untaxed")
    team.commit({'ta"x é.py': ""})
    git("switch", "main")
    git("merge", "--no-ff", "--no-edit", "untaxed")
    commit = git("rev-parse", "HEAD")
    team.push({})
    [found] = team.listed("stale-document")
    assert found.evidence[1].path == 'ta"x é.py' and commit[:10] in found.task

    git("update-ref", "-d", "HEAD")
    team.push({'ta"x é.py': None})
    assert team.listed("stale-document") == []


def test_a_folder_of_documents_is_held_against_every_repository(team, tmp_path):
    team.commit({"tax.py": "def compute_tax(): ...\n\n\ndef round_half(): ...\n"})
    team.push({"tax.py": ""})
    team.push({"money.py": "def round_half(): ...\n"}, "lib")
    notes = Folder(team.workspace, tmp_path / "notes")
    notes.pull({"tax.md": "# Tax\n\nA secret plan: `compute_tax`, then `round_half`.\n"})

    [found] = team.listed("stale-document", repos=["shop"])
    assert (found.repo, found.path, found.start_line) == ("notes", "tax.md", 3)
    assert team.listed("stale-document", repos=["notes"]) == [found]
    assert team.listed(visible=["shop", "lib"]) == team.listed(visible=["notes", "lib"]) == []
    stored = (team.workspace.home / "findings").rglob("*.jsonl")
    assert not any(b"secret plan" in each.read_bytes() for each in stored)

    with team.workspace.editing_settings() as document:
        document["findings"] = {"ignore_documents": ["tax.*"]}
    assert team.listed("stale-document") == []
