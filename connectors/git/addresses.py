"""Tells when two addresses are of one repository."""

import re

_ADDRESS = re.compile(r"(?:[\w+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/]*@)?([^/:]+):)(.+)")


def address_identity(url: str) -> str:
    """The same for a repository's https and ssh addresses."""
    if address := _ADDRESS.fullmatch(url):
        url = f"{address[1] or address[2]}/{address[3].lstrip('/')}"
    return url.lower().rstrip("/").removesuffix(".git")
