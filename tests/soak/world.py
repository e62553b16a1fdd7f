"""A team's sources, one of each kind, and the `serve` that keeps them."""

import json
import time
from contextlib import ExitStack

from tests.soak.ledger import Ledger
from tests.support import buildkite, github
from tests.support.cli import HANG_SECONDS
from tests.support.drive import KEY_ENV, DriveSource, FakeDrive
from tests.support.full_disk import FullDisk
from tests.support.git import Repo
from tests.support.loopback import TOKEN
from tests.support.samples import SHOP
from tests.support.sentry import Sentry, crash, sentry_source
from tests.support.services import TOKEN_ENV, Source, junit
from tests.support.serving import serving
from tests.support.slack import FakeSlack
from warehouse.workspace import Workspace

# For each source that is synced: what its things are called, and the query that lists them.
LISTINGS = {
    "shop": ("buyer", "select name from symbols join files using (path)"),
    "handbook": ("chapter", "select text from files"),
    "drive": ("memo", "select text from files"),
    "errors": ("crash", "select title from errors"),
    "buildkite": ("nightly", "from test_results join builds using (source, build)"),
    "github": ("proposal", "select title from pulls join pull_files using (source, number)"),
}
_WRITTEN = ("fact", "result", "decision", "token")


class World(ExitStack):
    def __init__(self, cli, folder):
        super().__init__()
        self.cli, self.folder, self.workspace = cli, folder, Workspace(cli.home)
        self.disk = FullDisk(cli.home, folder)
        self.shop, self.handbook = Repo(folder / "shop"), folder / "handbook"
        self.slack = self.enter_context(FakeSlack())
        self.services = {
            "drive": self.enter_context(FakeDrive()),
            "errors": self.enter_context(Sentry()),
            "buildkite": self.enter_context(buildkite.fake_buildkite()),
            "github": self.enter_context(github.fake_github()),
        }
        for each in self.services.values():
            each.time.now, each.limit = float(int(time.time()) - 86_400), 10**6
        self.credentials = {TOKEN_ENV: TOKEN, KEY_ENV: self.services["drive"].key()}
        self.ledgers = {x: Ledger(kind, in_order=x == "shop") for x, (kind, _) in LISTINGS.items()}
        self.ledgers |= {kind: Ledger(kind) for kind in _WRITTEN}
        self.service, self.printed = None, []

    def add_sources(self):
        """The environment must hold `credentials`."""
        workspace, services = self.workspace, self.services
        self.shop.write(SHOP)
        self.handbook.mkdir()
        for source in LISTINGS:
            self.change(source)
        self.cli.ok("add", "repo", self.shop.path.as_uri())  # A URL, so that it has a mirror.
        self.cli.ok("add", "docs", self.handbook)
        DriveSource(workspace, services["drive"])
        sentry_source(workspace, services["errors"], repo="shop")
        for kind in ("buildkite", "github"):
            Source(workspace, kind, services[kind], kind).configure(repo="shop")
        self.slack.configure(workspace, channels={"eng": ["shop"]})
        with workspace.editing_settings() as document:
            document["embeddings"] = {"enabled": False}
            # Polling is too rare to make up for a request that was lost.
            polling = {"poll_seconds": 86_400, "sync_niceness": 0}
            document["serve"] = polling | {"requests_per_minute": 240, "sql_seconds": HANG_SECONDS}
        self.cli.ok("sync")
        # Memory and recorded builds add their own sources.
        self.cli.ok("remember", "Parcels are weighed in kilograms.", "--repo", "shop")
        (report := self.folder / "junit.xml").write_bytes(junit())
        self.cli.ok("record", "--junit", report, "--repo", "shop", "--commit", self.head)
        self.cli.ok("sync")
        for command in ("findings", "wiki"):  # Here they cost less than a run each.
            self.cli.ok(command)

    def change(self, source):
        """One more thing at its origin. Returns its label."""
        label, server = self.ledgers[source].offer(), self.services.get(source)
        if source == "shop":
            code = f"from shop.billing import charge_card\n\n\ndef {label}():\n    charge_card(1)\n"
            self.head = self.shop.commit({f"shop/orders/n{label[-8:]}.py": code})
        elif source == "handbook":
            (self.handbook / f"{label[-8:]}.md").write_text(f"The walrus wrote {label}.\n")
        elif source == "drive":
            server.doc(label[-8:], f"The walrus wrote {label}.")
        elif source == "errors":
            server.time.tick()
            server.add(crash(("shop/billing.py", "charge_card", 3), value=label))
        elif source == "buildkite":
            server.add_build(buildkite.job(artifacts={"junit.xml": junit(name=label)}))
        else:
            server.add_run()
            server.add_pull(label)
        return label

    def start(self):
        variables = self.slack.environment() | self.disk.environment
        variables["DAGSTER_GRPC_TIMEOUT_SECONDS"] = str(HANG_SECONDS)  # For a loaded machine.
        self._serving = self.enter_context(ExitStack())
        self.service = self._serving.enter_context(serving(self.cli.home, self.cli.cwd, variables))

    def stop(self):
        self.printed.append(self.service.printed())
        self._serving.close()

    def secrets(self):
        key = json.loads(self.credentials[KEY_ENV])["private_key"].splitlines()[1]
        return {TOKEN, key, *self.slack.environment().values()}
