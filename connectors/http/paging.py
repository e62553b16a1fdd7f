"""Follows a listing from page to page."""

from collections.abc import Iterator
from typing import TypeVar

from connectors.http.client import Client, Query, Reply
from connectors.http.errors import ServiceError

T = TypeVar("T")


def pages(client: Client, path: str, shape: type[T], query: Query | None = None) -> Iterator[T]:
    """A page is requested only when it is needed. A short page is not the end."""
    reply, followed = client.request("GET", path, query), set()
    yield client.decode(reply, shape)
    while link := _next_link(reply):
        if link in followed:
            raise ServiceError(f"{client.service.name}'s pages of {path} go round in a circle")
        followed.add(link)
        reply = client.follow(reply, link)
        yield client.decode(reply, shape)


def _next_link(reply: Reply) -> str | None:
    """`Link: <url>; rel="next"`. Some services always send it, and add `results="false"`."""
    link = reply.links.get("next", {})
    return None if link.get("results") == "false" else link.get("url")
