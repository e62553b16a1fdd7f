"""Takes this process's own secrets out of whatever it says about itself: errors and logs.

Only a whole secret, or a whole line of one, is matched. Errors quote their requests, so matching
a secret's start would let a caller guess the rest a letter at a time. Hence scrub before cutting.
"""

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

import msgspec

from warehouse.text.redaction import MARK, redact

_SHORTEST_SECRET = 6  # Anything shorter is also in ordinary words and numbers.
_SHORTEST_PART = 8
_NO_SECRETS = ("lorehouse", "postgres")  # Passwords for trying things out.
_SECRET_NAME = r"(?:TOKEN|SECRET|PASSWORD|API_KEY|ACCESS_KEY|_DSN)$"
_LOGIN = r"://(?:[^\s:/@]*:(\S+)|([^\s:/@]{16,}))@|[?&]password=([^\s&]+)"
# Unlike stored text, an error has one example to spare: the form that we ask for. The last two are
# our and Google's tokens.
_SHAPES = (
    r"(://[^\s:/@]{0,200}:)(?!PASSWORD@HOST/)[^\s/]{1,300}(?=@)"
    r"|(?<![\w-])(?:lore_[\w-]{43}(?![\w-])|1//[\w-]{40,})"
)

_variables: set[str] = set()
_passwords: set[str] = set()
_unread: dict[object, object] = {}


def learn_secrets(owner: object, settings: object) -> None:
    """Costs nothing until there is something to scrub."""
    _unread[owner] = settings


def secret_variables(settings: object) -> Iterator[str]:
    """Settings name each secret in a key that ends in `_env`."""
    return (value for key, value in _strings(settings) if key.endswith("_env"))


def scrub(text: str) -> str:
    for spelling in _spellings(_secrets()):
        text = text.replace(spelling, MARK)
    if "//" in text or "lore_" in text:
        text = re.sub(_SHAPES, rf"\1{MARK}", text)
    return redact(text)[0]


def _secrets() -> frozenset[str]:
    for settings in [*_unread.values()]:
        _learn(settings)
    found = set(_passwords)
    for name, value in os.environ.items():
        if name in _variables or re.search(_SECRET_NAME, name):
            found.add(value.strip())
        found.update(_passwords_in(value))
    return frozenset(x for x in found if len(x) >= _SHORTEST_SECRET and x not in _NO_SECRETS)


def _learn(settings: object) -> None:
    _variables.update(secret_variables(settings))
    _passwords.update(x for _, value in _strings(settings) for x in _passwords_in(value))
    for owner in [owner for owner, each in [*_unread.items()] if each is settings]:
        _unread.pop(owner, None)  # Last, so that no other thread scrubs without them.


def _strings(section: object) -> Iterator[tuple[str, str]]:
    table = msgspec.structs.asdict(section) if isinstance(section, msgspec.Struct) else section
    for key, value in table.items() if isinstance(table, dict) else ():
        if isinstance(value, str):
            yield key, value
        yield from _strings(value)


def _passwords_in(value: str) -> Iterator[str]:
    for login in re.finditer(_LOGIN, value) if "://" in value else ():
        password = login[login.lastindex or 0]
        yield from (password, unquote(password))


@lru_cache(maxsize=1)
def _spellings(secrets: frozenset[str]) -> list[str]:
    """Longest first, so that a secret that holds another goes whole."""
    return sorted({x for each in secrets for x in _spellings_of(each)}, key=len, reverse=True)


def _spellings_of(secret: str) -> Iterator[str]:
    """As a library quotes it in an error, or a server echoes it."""
    raw = os.fsencode(secret)
    in_json = json.dumps(secret)[1:-1]
    yield from (secret, " ".join(secret.split()), raw.decode("latin-1"))
    yield from (repr(secret)[1:-1], ascii(secret)[1:-1], repr(raw)[2:-1])
    yield from (in_json, in_json.replace("/", r"\/"))
    yield from (quote(raw), quote(raw, safe=""), quote_plus(raw))
    parts = re.findall(r"[ -~]+", secret)  # However what is between them was mangled.
    for skipped in range(3):  # In HTTP's Basic, where it may start anywhere in a group of three.
        rest = raw[skipped:]
        parts.append(b64encode(rest[: len(rest) // 3 * 3]).decode())
    yield from (part.strip() for part in parts if len(part.strip()) >= _SHORTEST_PART)
