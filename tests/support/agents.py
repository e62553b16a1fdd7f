"""Real MCP clients, and the HTTP API on a loopback port for them to call."""

import os
import sys
from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from lorehouse.http.app import build_app
from lorehouse.http.backend import Backend
from lorehouse.mcp.agent import Agent
from lorehouse.mcp.paging import Pages
from lorehouse.mcp.server import build_server
from tests.support.api import listening
from tests.support.cli import HANG_SECONDS
from tests.support.crashes import index
from warehouse.repos.crossing import update_cross_links
from warehouse.search.index import update_index


def sync(workspace, repo):
    update_index(workspace, index(workspace, repo.path))
    update_cross_links(workspace)


@contextmanager
def serving(workspace, *, needs_tokens=False):
    """The URL of /mcp, with no Dagster behind it."""
    app = build_app(Backend(workspace, needs_tokens, lambda source: None, dict))
    with listening(app) as url:
        yield f"{url}/mcp"


class Calls:
    """`call(tool, arguments)` gives whether it failed, and its text."""

    def __init__(self, call, client=None, portal=None):
        self._call, self.client, self._portal = call, client, portal

    def ok(self, tool, **arguments):
        is_error, text = self._call(tool, arguments)
        assert not is_error, text
        return text

    def error(self, tool, **arguments):
        is_error, text = self._call(tool, arguments)
        assert is_error and "\n" not in text and "unexpected error" not in text, text
        return text

    def tools(self):
        return self._portal.call(self.client.list_tools).tools


def over_stdio(workspace, folder, name, mode="auto"):
    command = StdioServerParameters(
        command=sys.executable,
        args=["-P", "-m", "lorehouse", "mcp"],
        env=os.environ | {"LOREHOUSE_HOME": str(workspace.home)},
        cwd=folder,
    )
    return _blocking(_client(command, name, mode))


def over_http(url, token=None, name="remote", mode="auto", auth=None):
    @asynccontextmanager
    async def connected():
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        options = {
            "timeout": HANG_SECONDS,
            "verify": False,
            "trust_env": False,
        }  # No TLS to set up.
        async with (
            httpx2.AsyncClient(headers=headers, auth=auth, **options) as http,
            _client(streamable_http_client(url, http_client=http), name, mode) as client,
        ):
            yield client

    return _blocking(connected())


def in_process(workspace, folder):
    """As over stdio, without the cost of a process."""
    server = build_server(lambda name, _: Agent(workspace, name, folder), Pages())
    return _blocking(_client(server, "local", "auto"))


def _client(server, name, mode):
    info = Implementation(name=name, version="1")
    return Client(server, client_info=info, mode=mode, read_timeout_seconds=HANG_SECONDS)


@contextmanager
def _blocking(connection):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connection) as client:

        def call(tool, arguments):
            result = portal.call(client.call_tool, tool, arguments)
            [content] = result.content
            return result.is_error, content.text

        yield Calls(call, client, portal)
