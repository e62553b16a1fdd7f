"""Made the files beside it, through the product's own operations.

    python -m tests.formats.1.make

Never run it again once a release has shipped: the files stand for workspaces that people have.
"""

import getpass
import gzip
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import msgspec
import pyarrow.parquet
import pytest

from lorehouse.cli.places import AGENT_VARIABLES
from lorehouse.review.github import queue
from lorehouse.slack import board, fixes
from tests.support import buildkite, drive, github, sentry
from tests.support.builds import coverage_data, junit
from tests.support.cli import Cli
from tests.support.findings import parse_in_this_process
from tests.support.git import Repo
from tests.support.loopback import TOKEN
from tests.support.services import TOKEN_ENV, Source
from tests.support.stored import (
    ROOT,
    SERVICE,
    check_out,
    example_model,
    example_vector,
    git_settings,
    move_paths,
)
from warehouse import sessions
from warehouse.answers.answer import Answer
from warehouse.conversations import Conversations, Question
from warehouse.embeddings.update import update_embeddings
from warehouse.findings.model import Finding
from warehouse.findings.reviews import store_review
from warehouse.search.index import update_index
from warehouse.selection.savings import Saving, keep_saving
from warehouse.state import open_state
from warehouse.store.shared import SHARED
from warehouse.store.source import SourceStore
from warehouse.tokens import create_token, hash_of
from warehouse.workspace import Workspace

HERE = Path(__file__).parent
CENTURY = 100 * 365 * 86_400
VIEWS = """sources files problems chunks documents symbols calls edges commits file_history routes
    http_calls http_links models model_fields env_vars builds build_jobs build_reports test_results
    pulls pull_files pull_reviews pull_comments errors error_frames mentions drive_items memories
    memory_anchors votes""".split()  # noqa: SIM905

MONEY = {
    "pyproject.toml": '[project]\nname = "money"\n',
    "money/__init__.py": "def cents(amount):\n    return round(amount * 100)\n",
    "client.py": 'import requests\n\n\ndef fetch():\n    return requests.get("/total")\n',
}
SHOP = {
    "shop/__init__.py": "",
    "shop/cart.py": (
        "from money import cents\n\n\ndef total(prices):\n    return cents(sum(prices))\n\n\n"
        "def _forgotten():\n    return 0\n"
    ),
    "shop/web.py": (
        "import os\n\nfrom fastapi import FastAPI\nfrom pydantic import BaseModel\n\n"
        "from shop.cart import total\n\napp = FastAPI()\n\n\n"
        "class Order(BaseModel):\n    price: int\n\n\nclass Gift(Order):\n    note: str\n\n\n"
        '@app.get("/total")\ndef show_total():\n    return total([int(os.environ["FEE"])])\n'
    ),
    "shop/tables.py": (
        "from django.db import models\n\n\n"
        "class Parcel(models.Model):\n    weight = models.IntegerField()\n"
    ),
    "tests/test_cart.py": (
        "from shop.cart import total\n\n\ndef test_total():\n    assert total([1])\n"
    ),
    "README.md": "# Shop\n\n## Refunds\n\nRefunds reach the customer within five days.\n",
    "shop/broken.py": "def unfinished(:\n",
    "logo.bin": b"\0\1\2",
}


def add_repositories(cli, root):
    for name, files in (("money", MONEY), ("shop", SHOP)):
        Repo(root / name).commit(files, f"Start {name}")
        cli.ok("add", "repo", f"file://{ROOT}/{name}")
    cli.ok("sync")
    # A second version, so that there are replaced rows and deleted documents.
    head = Repo(root / "shop").commit({"shop/cart.py": SHOP["shop/cart.py"] + "\n\nFEE = 3\n"})
    check_out(root)
    (root / "handbook").mkdir()
    (root / "handbook/shipping.md").write_text(
        "# Shipping\n\nParcels leave at noon. See `shop/cart.py`.\n"
    )
    cli.ok("add", "docs", root / "handbook", "--repo", "shop", "--url", "https://docs.example.com")
    cli.ok("sync")
    return head


def add_memory(cli, root):
    checkout, topic = root / "checkout", root / "topic"
    cli.ok("remember", "Prices are in cents.", "--source", "shop/cart.py#total", cwd=checkout)
    cli.ok("remember", "We ship on weekdays only.", cwd=checkout)
    learn = ("learn", "The fee comes from the environment.", "--source", "shop/web.py")
    cli.ok(*learn, "--agent", "coder", cwd=checkout)
    cli.ok("memory", "overview", "shop", "The cart and its web page.", cwd=checkout)
    cli.ok("task", "start", "Add gift wrapping", "--path", "shop/cart.py", cwd=checkout)
    [dead] = cli.json("findings", "--now", "--rule", "dead-code", cwd=checkout)["findings"]
    cli.ok("decide", dead["finding"]["id"], "good", "--why", "Nothing calls it.", cwd=checkout)
    cli.ok("wiki", cwd=checkout)
    cli.ok("worktree", "add", "topic", topic, cwd=checkout)
    cli.ok("remember", "Gift notes are limited to one line.", cwd=topic)
    cli.ok("sync")


def add_recorded_build(cli, root):
    (root / "junit.xml").write_bytes(junit(test_total=0.25))
    lines = {"tests/test_cart.py::test_total|run": {"shop/cart.py": [5]}}
    (root / "coverage").write_bytes(coverage_data(lines))
    reports = ("--junit", root / "junit.xml", "--coverage", root / "coverage")
    cli.ok("record", *reports, "--build", "7", "--branch", "main", cwd=root / "checkout")


def add_services(workspace, head):
    def pull(source):
        source.configure(repo="shop")
        source.pull()
        update_index(workspace, source.store.name)
        source.configure(api_url=SERVICE)

    failing = junit(test_total="assert 100 == 103")
    with buildkite.fake_buildkite() as server:
        job = buildkite.job("tests", "failed", b"1 failed", {"junit.xml": failing})
        server.add_build(job, state="failed", commit=head)
        pull(Source(workspace, "buildkite", server, "kite"))
    with github.fake_github() as server:
        server.add_run(artifacts={"junit": github.zipped({"junit.xml": junit(test_total=0.5)})})
        change = server.add_pull("Round totals down", "Halves went up before.")
        server.remark(change, "Looks right.", state="APPROVED")
        server.remark(change, "Why not floor?", path="shop/cart.py", line=5)
        pull(Source(workspace, "github", server, "hub"))
    with sentry.Sentry() as server:
        frame = ("shop/cart.py", "total", 5, "    return cents(sum(prices))")
        server.add(sentry.crash(frame, release=head))
        pull(sentry.sentry_source(workspace, server))
    with drive.FakeDrive() as server, mock.patch.dict(os.environ, {drive.KEY_ENV: server.key()}):
        server.doc("Holidays", "# Holidays\n\nThe office closes for the winter solstice.\n")
        pull(drive.DriveSource(workspace, server))


def add_state(workspace):
    """Returns the secrets, which open nothing but this workspace."""
    token = create_token(workspace, "ci", ["shop"], "write", "person")
    cookie = sessions.start_session(workspace, sessions.Session(hash_of(token)), CENTURY)
    sessions.keep_client(workspace, "https://id.example.com", "https://lore.example.com", "pages")
    chat, asked = Conversations(workspace), Question("C1", "1.0", "1.0", "U1", "Who calls total?")
    chat.receive(asked)
    chat.keep_answer(asked, ["shop"], Answer(True, "show_total does.", [], []))
    chat.settle(asked)
    chat.vote("C1", "1.0", "U2", helpful=True)
    chat.receive(Question("C1", "2.0", "2.0", "U1", "When do parcels leave?"))
    queue.ask_for_changed(workspace, "hub", {1: "open"}, [])
    where = {"repo": "shop", "path": "shop/cart.py", "start_line": 4, "end_line": 5}
    found = Finding(
        id="0a1b2c3d4e", rule="untested", priority="low", title="No test", evidence=(), **where
    )
    store_review(workspace, "shop", 1, [found])
    keep_saving(workspace, "change", Saving("shop", datetime.now(UTC), 10.0, 4.0), ["kite"])
    with open_state(workspace, f"{board._SCHEMA}; {fixes._SCHEMA}") as state:
        state.execute("insert into slack_cards values ('shop', 'a', 'C1', 'm', 1, '3.0', 'd')")
        state.execute("insert into slack_fixes values ('errors:SHOP-1', 'C1', '1.0')")
    return {"token": token, "cookie": cookie}


def pack(folder, file):
    def anonymous(member):
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        member.mtime = int(member.mtime)
        return member

    with gzip.GzipFile(file, "wb", mtime=0) as packed, tarfile.open(None, "w", packed) as tar:
        for path in sorted(folder.iterdir()):
            tar.add(path, path.name, filter=anonymous)


def require_anonymous(folder, words):
    """Looks inside Parquet and git objects too. The search index holds only what the tables do."""
    for path in folder.rglob("*"):
        if path.suffix == ".parquet":
            content = repr(pyarrow.parquet.read_table(path).to_pylist()).encode()
        elif path.name.endswith(".git"):
            dump = ["git", f"--git-dir={path}", "cat-file", "--batch", "--batch-all-objects"]
            content = subprocess.check_output(dump)
        else:
            content = path.read_bytes() if path.is_file() else b""
        assert not [each for each in words if os.fsencode(each) in content], path


def make(root):
    cli = Cli(root / "home", root)
    workspace = Workspace(cli.home)
    with workspace.editing_settings() as document:
        document["retention"] = {"selection_days": "forever"}
    head = add_repositories(cli, root)
    add_recorded_build(cli, root)
    add_memory(cli, root)
    add_services(workspace, head)
    update_embeddings(workspace, "shop", example_model(workspace), example_vector)
    expected = add_state(workspace)
    expected["views"] = {view: cli.json("sql", f"from {view}") for view in VIEWS}
    assert not [view for view, rows in expected["views"].items() if not rows]

    move_paths(cli.home, root, ROOT)
    for name in (*workspace.settings().sources, SHARED):
        SourceStore(workspace, name).collect(grace_seconds=0)
    cli.ok("backup", root / "backup.tar.gz")
    for litter in ("dagster", "locks", "cache", "memory/.cache"):
        shutil.rmtree(cli.home / litter, ignore_errors=True)
    for path in (*cli.home.glob("store/*/notes*"), *cli.home.glob("store/*/overlays")):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    return expected


def main():
    user = getpass.getuser()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        for name in AGENT_VARIABLES:
            os.environ.pop(name, None)
        os.environ |= git_settings(root) | {TOKEN_ENV: TOKEN, "LOGNAME": "ada"}
        parse_in_this_process(pytest.MonkeyPatch())
        expected = make(root)
        words = [root, Path.home() / "", HERE.parents[2], os.uname().nodename, f"{user}@"]
        require_anonymous(root / "home", words)
        pack(root / "home", HERE / "workspace.tar.gz")
        shutil.copyfile(root / "backup.tar.gz", HERE / "backup.tar.gz")
    lines = (
        f"{json.dumps(key)}: {json.dumps(rows)}" for key, rows in expected.pop("views").items()
    )
    (HERE / "views.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    (HERE / "credentials.json").write_bytes(msgspec.json.format(msgspec.json.encode(expected)))


if __name__ == "__main__":
    main()
