"""MCP over streamable HTTP. It keeps no sessions, so every request is admitted anew."""

import asyncio
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import APIRouter, Request, Response
from starlette.types import Message, Receive, Scope, Send

from lorehouse.http.access import LOCAL_AGENT, Caller, Reader, current_settings
from lorehouse.http.sizes import MOST_DIFF_BYTES
from lorehouse.mcp.agent import Agent
from lorehouse.mcp.paging import SharedPages

if TYPE_CHECKING:
    from mcp.server.lowlevel import Server

router = APIRouter(include_in_schema=False)


@router.api_route("/mcp", methods=["GET", "POST", "DELETE"])
async def exchange(request: Request, caller: Reader) -> Response:
    request.state.caller = caller
    return _Exchange(await asyncio.to_thread(_server, caller.workspace.home), await request.body())


class _Exchange(Response):
    """Hands a request that was admitted, and read within our limit, to the SDK."""

    def __init__(self, server: "Server[object]", received: bytes) -> None:
        super().__init__()
        self._server = server
        self._unread: list[Message] = [{"type": "http.request", "body": received}]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        async def replayed() -> Message:
            return self._unread.pop() if self._unread else await receive()

        manager = StreamableHTTPSessionManager(
            self._server, json_response=True, stateless=True, max_request_body_size=MOST_DIFF_BYTES
        )
        async with manager.run():
            await manager.handle_request(scope, replayed, send)


@lru_cache(maxsize=1)
def _server(home: Path) -> "Server[object]":
    from lorehouse.mcp.server import build_server  # The SDK takes a second to import.

    pages = SharedPages(home / "service" / "pages")
    return build_server(lambda name, request: _agent_of(request.state.caller, name), pages)


def _agent_of(caller: Caller, client_name: str | None) -> Agent:
    name = (caller.author == LOCAL_AGENT and client_name) or caller.author.name
    agent = Agent(caller.workspace, name, writable=caller.writable)
    if caller.sources is None:
        return agent
    return replace(agent, visible=current_settings(caller.workspace).granted_by(caller.sources))
