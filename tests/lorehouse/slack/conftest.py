import shutil
from contextlib import ExitStack

import pytest

from lorehouse.slack import responder
from lorehouse.slack.service import open_bot
from tests.support.samples import SHOP
from tests.support.slack import HANG_SECONDS, FakeSlack
from tests.support.trees import store_files
from warehouse.search.index import update_index
from warehouse.workspace import Workspace


@pytest.fixture(scope="session")
def shop_home(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("shop"))
    store_files(workspace, SHOP)
    update_index(workspace, "app")
    return workspace.home


@pytest.fixture
def slack(workspace, shop_home, monkeypatch):
    """A Slack in which #eng and direct messages may see the indexed source `app`."""
    shutil.copytree(shop_home, workspace.home)
    monkeypatch.setattr(responder, "FIRST_RETRY_SECONDS", 0.01)
    with FakeSlack() as slack:
        slack.configure(workspace, channels={"eng": ["app"]}, direct_messages=["app"])
        yield slack


@pytest.fixture
def start_bot(slack, workspace, monkeypatch):
    """Real Bolt, fed by signed HTTP requests unless `socket_mode`."""

    def start(socket_mode=False):
        for name, value in slack.environment(socket_mode=socket_mode).items():
            monkeypatch.setenv(name, value)
        bot = open_bot(workspace)
        slack.http = None if socket_mode else bot.handle_http
        running.callback(bot.stop)
        bot.start()
        return bot

    with ExitStack() as running:
        yield start


@pytest.fixture
def bot(start_bot):
    return start_bot()


@pytest.fixture
def reply_to(bot):
    """The one reply that a delivery gets."""

    def only_reply(delivery):
        delivery.wait_for_ack()
        assert bot.wait_until_idle(HANG_SECONDS)
        [reply] = delivery.replies()
        return reply

    return only_reply
