"""Takes personal data and secrets out of the text that an event or an issue keeps."""

import ipaddress
import re
from collections.abc import Callable, Iterable

from warehouse.documents.store import cleaned
from warehouse.text.redaction import MARK
from warehouse.text.wording import shorten

_MOST_READ = 20_000
_SHORTEST_KNOWN = 4

_HOME = re.compile(
    r"(?i)((?<![\w.-])(?:/home/|/Users/)|\b[a-z]:\\{1,2}Users\\{1,2})[^/\\\s]+(?=[/\\])"
)
_QUERY_VALUE = re.compile(r"((?<=\S)[?&][\w.\[\]%-]{1,60}=)[^\s&#\"'`<>)]+")
_LABELLED = re.compile(
    r"""(?xi) ( (?<![a-z])
        (?: pass(?:word|wd) | secret | token | api_?key | cookie | session_?id | ssn | cvv | iban
          | phone(?:_?number)? | (?:user|first|last|full)_?name | (?:street|home)_?address | dob )
        (?: ["']?[ ]?= | ["']: ) [ ]? )
        (?: (?P<quote>["']) (?!\[REDACTED) [^"'\n]{1,200} | (?<==) [^\s"',;&()\[\]{}=]{1,200} )"""
)


def _is_address(text: str) -> bool:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    is_code = address.version == 6 and len(re.findall(r"\w+", text)) < 3  # As in `a[1::2]`.
    return not (address.is_loopback or address.is_unspecified or is_code)


def _is_card(text: str) -> bool:
    digits = [int(each) for each in reversed(text) if each.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0


_PERSONAL: tuple[tuple[re.Pattern[str], Callable[[str], bool]], ...] = (
    (re.compile(r"(?<![\w.+-])[\w.+-]{1,64}(?:@|%40)(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}\b"), bool),
    (re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)"), _is_address),
    (re.compile(r"(?i)(?<![\w:])(?:[\da-f]{0,4}:){2,7}[\da-f]{1,4}(?![\w:])"), _is_address),
    (re.compile(r"(?<![\w.-])[2-6](?:[ -]?\d){13,18}(?![\w-])"), _is_card),
    (re.compile(r"(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])"), bool),  # A social security number.
    (re.compile(r"(?<![\w+])\+[1-9](?:[ ().-]{0,2}\d){8,14}(?!\w)"), bool),
    (re.compile(r"(?<![\w-])(?:\(\d{3}\) ?|\d{3}-)\d{3}-\d{4}(?![\w-])"), bool),
    (re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4})(?: ?\d{4}){2,6}(?: ?\d{1,3})?\b"), bool),  # IBAN
)


class Scrubber:
    """`known` are values that the event itself calls private, such as its user's name."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        values = {each for each in known if _SHORTEST_KNOWN <= len(each) <= _MOST_READ}
        self._known = sorted(values, key=lambda each: (-len(each), each))

    def prose(self, text: str, most: int) -> str:
        """A message or a title, where values from the running program end up."""
        text = text[:_MOST_READ]
        for value in (each for each in self._known if each in text):
            text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", MARK, text)
        text = _QUERY_VALUE.sub(rf"\1{MARK}", code(text, _MOST_READ))
        return shorten(
            _LABELLED.sub(lambda found: f"{found[1]}{found['quote'] or ''}{MARK}", text), most
        )

    def line(self, text: str, most: int = 300) -> str:
        return shorten(" ".join(self.prose(text, _MOST_READ).split()), most)


def code(text: str, most: int = 400) -> str:
    """A source line, which keeps its names and spacing so that it can be found again."""
    text = _HOME.sub(r"\1user", cleaned(text[:_MOST_READ]))
    for pattern, is_real in _PERSONAL:
        for found in reversed([*pattern.finditer(text)]):
            if is_real(found[0]):
                text = text[: found.start()] + MARK + text[found.end() :]
    return shorten(text, most)


def name(text: str) -> str:
    """A path, function or release. These hold `@` and dotted numbers that are not personal."""
    if "://" in text:
        text = re.split("[?#]", text)[0]
    return shorten(" ".join(_HOME.sub(r"\1user", cleaned(text[:_MOST_READ])).splitlines()), 500)
