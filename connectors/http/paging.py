"""Each way of paging, written once."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import msgspec

from connectors.http.client import Client, Query, Reply
from connectors.http.errors import ServiceError

T = TypeVar("T")
NextLink = Callable[[Client, Reply], str | None]


class _Links(msgspec.Struct):
    next: str | None = None


class _Linked(msgspec.Struct):
    links: _Links | None = None


def in_header(client: Client, reply: Reply) -> str | None:
    """`Link: <url>; rel="next"`. Some services always send it, and add `results="false"`."""
    link = reply.links.get("next", {})
    return None if link.get("results") == "false" else link.get("url")


def in_body(client: Client, reply: Reply) -> str | None:
    """`{"links": {"next": url}}`."""
    links = client.decode(reply, _Linked).links
    return links.next if links else None


def pages(
    client: Client,
    path: str,
    shape: type[T],
    query: Query | None = None,
    next_link: NextLink = in_header,
) -> Iterator[T]:
    """A page is requested only when it is needed. A short page is not the end."""
    reply, followed = client.request("GET", path, query), set()
    yield client.decode(reply, shape)
    while link := next_link(client, reply):
        if link in followed:
            raise ServiceError(f"{client.service.name}'s pages of {path} go round in a circle")
        followed.add(link)
        reply = client.follow(reply, link)
        yield client.decode(reply, shape)
