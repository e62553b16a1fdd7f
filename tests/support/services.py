"""A service source in a workspace, pulled without Dagster."""

from connectors.services import connector_of
from warehouse.progress import unwatched
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore

TOKEN_ENV = "TOKEN_FOR_TESTS"
LCOV = b"TN:\nSF:/agent/shop/cart.py\nDA:1,1\nend_of_record\n"


class Source:
    def __init__(self, workspace, kind, server, name="ci"):
        self.workspace, self.server, self.store = workspace, server, SourceStore(workspace, name)
        settings = {"kind": kind, "location": "acme/shop", "api_url": server.url}
        with workspace.editing_settings() as document:
            document.setdefault("sources", {})[name] = settings | {"token_env": TOKEN_ENV}
        self._connector = connector_of(workspace.settings().source(name))

    def configure(self, **settings):
        with self.workspace.editing_settings() as document:
            document["sources"][self.store.name].update(settings)

    def pull(self, progress=unwatched):
        self.server.requests.clear()
        with self.store.lock():
            return self._connector.pull(self.store, progress, self.server.time.clock)

    def has_news(self):
        self.server.requests.clear()
        return self._connector.has_news(self.store)

    def rows(self, sql):
        return Snapshot.newest(self.workspace).rows(sql)

    def column(self, sql):
        return [value for (value,) in self.rows(sql)]


def junit(outcome="passed", name="test_total"):
    failure = '<failure message="assert 3 == 4"/>' * (outcome == "failed")
    case = f'<testcase classname="tests.test_cart" name="{name}" time="0.5">{failure}</testcase>'
    return f'<testsuites><testsuite name="pytest">{case}</testsuite></testsuites>'.encode()
