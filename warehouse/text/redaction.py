"""Replace keys, tokens and passwords with a mark, before text is stored.

Only the secret itself goes: never a line break, a quote or the name beside it. So lines keep
their numbers and code still parses.

Plain substring searches find the few places worth a look, and a pattern then looks at a bounded
stretch of each. That keeps the work linear, whatever the text.
"""

import re
import string
from collections.abc import Callable, Iterator
from functools import cache

MARK = "[REDACTED]"

_Span = tuple[int, int]
_Secret = list[_Span]  # One span, or one for each line of a private key.

# Each starts with a word of at least _SHORTEST_TOKEN letters, digits, "_", "-" or ".".
_TOKEN_SHAPES = (
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",  # AWS
    r"gh[pousr]_[A-Za-z0-9]{30,}",  # GitHub
    r"github_pat_\w{40,}",
    r"gl(?:pat|dt|rt|ptt|cbt|ft|oas|imt|soat|agent)-[\w-]{20,}(?:\.\w{2}\.\w{9})?",  # GitLab
    r"GR1348941[\w-]{20,}",
    r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{15,}",  # Slack
    r"AIza[\w-]{35,}",  # Google
    r"GOCSPX-[\w-]{24,}",
    r"ya29\.[\w.-]{30,}[\w-]",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",  # Stripe
    r"whsec_[A-Za-z0-9]{24,}",
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{32,}",  # Anthropic, OpenAI, OpenRouter
    r"sk-[A-Za-z0-9]{32,}",
    r"npm_[A-Za-z0-9]{36,}",
    r"pypi-Ag[\w-]{40,}",
    r"rubygems_[a-f0-9]{48}",
    r"sntry[su]_[\w+/=]{40,}",  # Sentry
    r"bk(?:ua|aa|aj|ar|ct|pt|pat|ps)_[\w-]{30,}",  # Buildkite
    r"hf_[A-Za-z0-9]{34,}",  # Hugging Face
    r"SG\.[\w-]{22}\.[\w-]{43,}",  # SendGrid
    r"shp(?:at|ca|pa|ss)_[a-f0-9]{32}",  # Shopify
    r"do[opr]_v1_[a-f0-9]{64}",  # DigitalOcean
    r"dckr_pat_[\w-]{27,}",  # Docker Hub
    r"dapi[a-f0-9]{32}",  # Databricks
    r"hv[sb]\.[\w-]{24,}",  # Vault
    r"lin_api_[A-Za-z0-9]{40}",  # Linear
    r"glsa_\w{41}",  # Grafana
    r"ATATT3[\w=-]{40,}",  # Atlassian
    r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    r"eyJ(?:(?<![\w-]eyJ)|(?<=\\neyJ))[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]{8,}",  # JWT
)
_TOKEN = "|".join(_TOKEN_SHAPES)
_SHORTEST_TOKEN = 20
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-"
_WORD_MASK = bytes(ord("w" if chr(byte) in f"{_NAME_CHARACTERS}." else " ") for byte in range(256))
_WORD_START = r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})"

_URL_SECRET = r"""(?x) ://(?:
      (?P<user>[^\s:/?\#"'`<>\\]{0,200}+) : (?P<password>[^\s/"'`<>\\]{1,300}) @[\w\[${]
    | (?P<token>[\w-]{20,300}+) @\w
    | (?: hooks\.slack\.com/(?:services|workflows|triggers)/(?:[A-Z0-9]{1,20}/){1,3}
        | discord(?:app)?\.com/api/webhooks/\d{1,30}/
      ) (?P<webhook>[\w-]{20,})
)"""
_AUTHORIZATION = r"""(?xi)
    (?: authorization [\s"'`\]:=,>\\]{1,12} (?:(?:basic|bearer|token|bot|apikey)[ ])? | bearer[ ] )
    (?P<value>[\w.~+/-]{8,4000}+={0,2}) (?![\w(\[])
"""
_ASSIGNMENT = r"""(?x)
    (?i: (?P<noun>pass(?:word|wd|phrase)?|pwd|secret|token|key|auth)
         (?:[_.-]?(?:base|value|prod|production|live|staging|dev|test|\d{1,2}))? )
    (?P<closer>\\?["']\]?)?
    (?: :[ ]?&?(?:'static[ ])?[A-Za-z][\w.\[\]| ]{1,30}?(?=[ ]?=) | [ ]string(?=[ ]=) )?  # A type.
    (?P<operator>[ \t]{0,40}(?::=|=>|=|:)[ \t]{0,40} | (?<=["']),[ ]?(?=["']))
    (?: [bru]?(?P<quote>\\?["'`]) (?P<quoted>(?:\\\S|[^\s\\]){6,500}?) (?P=quote) (?!\w)
      | (?P<bare>[^\s"'`\\,;(){}\[\]<>=][^\s"'`\\,;(){}\[\]<>]{5,500}+) (?=[\s"'`;\\]|\Z)
      | (?<==) (?![\w.]{0,80}[(\[{]) (?P<rest_of_line>[^\s"'`\\]{20,200}+) (?=\n|\Z) )
"""
_PASSWORD_NAME = r"(?:password|passwd|passphrase|(?:^|_)(?:pass|pwd)|secret|secret_?key)$"
_KEY_NAME = r"""(?x) (?: token | (?:^|_)auth | (?:
    api|access|private|signing|encryption|master|licen[cs]e|account|auth|app|client|subscription
)_?key )$"""
_PLACEHOLDER = r"""(?xi)
      \$\{ | \$\( | \{\{ | \{[\w.\[\]]*\} | %\(\w+\)[sdr] | ^\$[a-z_]\w*$ | ^%\w+%?$ | ^<.*>$
    | example | placeholder | change[_-]?(?:me|this) | redacted | dummy | ^your | [_-]here$
    | xxxx | \*\*\* | \.\.\.
"""
# Paths, addresses, patterns and password hashes all sit under secret-sounding names.
_REFERENCE = r"^(?:\.{0,2}/[a-z._-]+/|~/|\^|\#[\w-]+$|arn:|\w*\$\w+\$\w)|://|\.[a-z]{2,4}$"
_STAND_IN = r"(?i)(?:my|the|your)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token|bar|test|x+)"
_PORT = r"\d{1,5}[?#]"
_ENV_LINE = r"[ \t]*(?:export |ENV |- )?"
_EXPRESSION = r"0x[\da-fA-F]+|[-*&!$@:]*[A-Za-z_]\w*(?:(?:[!?]?\.|::|->)[A-Za-z_]\w*)+[!?]?"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_WORD = r"(?i)(?=.*[aeiouy])(?!.*[^aeiouy]{5})[a-z]{3,}"

_KEY_HEADER = r"PRIVATE KEY(?: BLOCK)?-----"
_KEY_LINE = r"\\[nrt]|(?P<line>(?:[A-Za-z0-9+/=]|\\/){16,})"
_KEY_GAP = r"""(?:\\+[nr]|[\s"'`,\\#*>]|\+(?=[\s"'])|//(?=\s)|b(?=["']))+"""
_KEY_ENDING = rf"(?>{_KEY_GAP})((?:[\w+/=]|\\/){{1,15}})"
_LONGEST_KEY_GAP = 200


def redact(text: str) -> tuple[str, int]:
    """Return the text without its secrets, and how many there were."""
    pieces: list[str] = []
    kept_from = count = 0
    for secret in sorted(_secrets(text), key=lambda spans: (spans[0][0], -spans[-1][1])):
        count += secret[0][0] >= kept_from  # Two rules often find the same secret.
        for start, end in secret:
            if start >= kept_from:
                pieces += text[kept_from:start], MARK
            kept_from = max(kept_from, end)
    return "".join([*pieces, text[kept_from:]]), count


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _secrets(text: str) -> Iterator[_Secret]:
    # One byte for each character, so offsets carry over, and bytes are much faster to search.
    folded = text.encode("ascii", "replace").lower()
    yield from _tokens(text, folded.translate(_WORD_MASK))
    for cue, rule in _RULES:
        position = folded.find(cue)
        while position >= 0:
            if secret := rule(text, position):
                yield secret
                position = secret[-1][1] - 1
            position = folded.find(cue, position + 1)


def _tokens(text: str, words: bytes) -> Iterator[_Secret]:
    """Find tokens that their issuers made recognisable, looking only inside long words."""
    long_word, shapes = b"w" * _SHORTEST_TOKEN, _compiled(_TOKEN)
    end = 0
    while (start := words.find(long_word, end)) >= 0:
        end = words.find(b" ", start)
        if end < 0:
            end = len(words)
        while token := shapes.search(text, start, end):
            token = shapes.match(text, token.start()) or token  # Base64 runs on past the word.
            start = token.end()
            if _compiled(_WORD_START).match(text, token.start()):
                yield [token.span()]
        end = max(start, end)


def _url_secret(text: str, position: int) -> _Secret | None:
    url = _compiled(_URL_SECRET).match(text, position)
    if url is None or url.lastgroup is None:
        return None
    value = url[url.lastgroup]
    if _is_placeholder(value) or (url["token"] and not _looks_random(value)):
        return None
    if url["password"] and (_compiled(_STAND_IN).fullmatch(value) or _compiled(_PORT).match(value)):
        return None
    return [url.span(url.lastgroup)]


def _authorization(text: str, position: int) -> _Secret | None:
    header = _compiled(_AUTHORIZATION).match(text, position)
    if header is None or _is_placeholder(header["value"]) or not _looks_random(header["value"]):
        return None
    return [header.span("value")]


def _assigned_secret(text: str, position: int) -> _Secret | None:
    assignment = _compiled(_ASSIGNMENT).match(text, position)
    if assignment is None:
        return None
    line = text[max(0, position - 200) : position].rpartition("\n")[2]
    lead = line.rstrip(_NAME_CHARACTERS)
    name = line[len(lead) :] + assignment["noun"]
    snake_name = "_".join(_compiled(_PIECE).findall(name)).lower()
    is_password = bool(_compiled(_PASSWORD_NAME).search(snake_name))
    if not is_password and not _compiled(_KEY_NAME).search(snake_name):
        return None
    span = _literal(assignment, lead, name)
    return [span] if span and _looks_secret(text[span[0] : span[1]], is_password) else None


def _literal(assignment: re.Match[str], lead: str, name: str) -> _Span | None:
    """Where the assigned value is, unless it is code. `lead` is the line before the name."""
    if assignment["quoted"]:
        closes_a_string = not assignment["closer"] and lead.count(assignment["quote"]) % 2
        # A comma assigns only in a call, such as getenv("TOKEN", "...").
        is_list = "," in assignment["operator"] and not lead.endswith(('("', "('"))
        return None if closes_a_string or is_list else assignment.span("quoted")

    is_tight = assignment["operator"] == "="
    is_variable = is_tight and name.isupper()
    if assignment["rest_of_line"]:
        is_env_line = is_variable and _compiled(_ENV_LINE).fullmatch(lead)
        return assignment.span("rest_of_line") if is_env_line else None
    in_query = is_tight and lead.endswith(("?", "&"))
    value = assignment["bare"].partition("&")[0] if in_query else assignment["bare"]
    start = assignment.start("bare")
    return None if _is_code(value, is_variable or in_query) else (start, start + len(value))


def _is_code(value: str, is_literal: bool) -> bool:
    """Whether an unquoted value is more likely a variable, type or number than a secret."""
    if _compiled(_EXPRESSION).fullmatch(value):
        return len(value) < 40 or not _looks_random(value)
    if is_literal or not value.lstrip("*&!$-").rstrip(":?").isidentifier():
        return False
    if re.search("(?i)pass(?!w0)|pwd|secret|token|key", value):
        return True
    return not _looks_random(value) and not re.fullmatch(r"[A-Za-z][a-z]{4,}\d+", value)


def _looks_secret(value: str, is_password: bool) -> bool:
    if not value.isascii() or _is_placeholder(value) or _compiled(_REFERENCE).search(value):
        return False
    if len(value) >= 12 and _looks_random(value):
        return True
    # People choose passwords, so a word with a digit or a symbol in it is enough.
    return (
        is_password
        and len(value) >= 7
        and bool(re.search(r"[A-Za-z]", value) and re.search(r"\d|\w[!@#$%^&*]+\w", value))
        and not re.fullmatch(r"(?i)[a-z_-]*pass(?:word|wd)?[_-]?\d", value)  # A form's field.
    )


def _is_placeholder(value: str) -> bool:
    return bool(_compiled(_PLACEHOLDER).search(value))


def _looks_random(value: str) -> bool:
    """Names and prose split into words; what a machine generated splits into crumbs."""
    pieces: list[str] = _compiled(_PIECE).findall(value)
    numbers = sum(piece.isdigit() for piece in pieces)
    if numbers == len(pieces):
        return False
    if numbers >= 4:
        return True
    has_variety = numbers > 0 or not (value.islower() or value.isupper())
    in_words = sum(len(piece) for piece in pieces if _compiled(_WORD).fullmatch(piece))
    return has_variety and len(pieces) >= 4 and in_words < 0.6 * sum(map(len, pieces))


def _private_key(text: str, position: int) -> _Secret | None:
    """Find each line of a PEM body, leaving the quotes, escapes and indentation around it."""
    header = _compiled(_KEY_HEADER).match(text, position)
    if header is None or "-----BEGIN " not in text[max(0, position - 30) : position]:
        return None
    footer = text.find("-----", header.end())
    lines: _Secret = []
    end = header.end()
    for run in _compiled(_KEY_LINE).finditer(text, end, footer if footer >= 0 else len(text)):
        if run.start() - end > _LONGEST_KEY_GAP:
            break
        if run["line"] and (len(run["line"]) >= 60 or _looks_random(run["line"])):
            lines.append(run.span())
            end = run.end()
    if lines and footer - end < _LONGEST_KEY_GAP and text.startswith("-----END", footer):
        while last_line := _compiled(_KEY_ENDING).match(text, end, footer):
            lines.append(last_line.span(1))
            end = last_line.end()
    return lines


_RULES: tuple[tuple[bytes, Callable[[str, int], _Secret | None]], ...] = (
    (b"private key", _private_key),
    (b"://", _url_secret),
    (b"authorization", _authorization),
    (b"bearer ", _authorization),
    *((cue, _assigned_secret) for cue in (b"pass", b"pwd", b"secret", b"token", b"key", b"auth")),
)
