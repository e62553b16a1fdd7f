"""Tell remote addresses from paths, and keep the credentials in them out of sight."""

import re
from urllib.parse import urlsplit

from warehouse.text.redaction import redact

# As git reads it: a colon before any slash makes "host:path" an ssh address.
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://|[^/:]{2,}:")
_HTTP_USER = re.compile(r"(?i)(https?://)([^/\s]*)@")


def is_url(location: str) -> bool:
    return bool(_URL.match(location))


def has_credentials(url: str) -> bool:
    """Whether an http(s) URL holds a password or a token. A plain user name is neither."""
    user = _HTTP_USER.match(url)
    if user and user[2].partition(":")[2]:
        return True
    return url.lower().startswith(("http://", "https://")) and redact(url)[1] > 0


def without_credentials(text: str) -> str:
    """Drop the user and password from every http(s) URL in the text."""
    return _HTTP_USER.sub(r"\1", text)


def origin_part(url: str) -> str:
    """The scheme, host and port."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower()
