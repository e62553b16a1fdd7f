"""Spoils valid samples, as bytes and as structures. A mutation takes a `Random` and the bytes."""

import copy
import json
import re
import sqlite3
from contextlib import closing, suppress
from xml.etree import ElementTree

NUMBERS = [0, -1, 2**31, 2**63, 10**30, 49_999, 999_999_999, 1e308, 1e-320, 0.5]
TEXTS = [
    *("", " ", "\0", "a\0b", "\ud800", "\udc80", "\x1f", "\x1b[31m", "\u2028", "\r", "\n# x\n"),
    *(
        "\ufeff",
        "\U0001f600",
        "İ",
        "²",
        "٣",
        "../..",
        "/",
        "\\",
        "'",
        '"',
        "-->",
        "`",
        "%",
        "[",
        "*",
    ),
    *("NaN", "inf", "1,5", "9" * 5000, "x" * 5000, "0001-01-01T00:00:00+23:59", "1969-01-01"),
    *("9999-12-31T23:59:59-23:59", "0001-01-01T00:00:00", "9999-12-31T23:59:59Z"),
]
VALUES = [
    *NUMBERS,
    *TEXTS,
    None,
    True,
    [],
    {},
    [[]],
    [None],
    [1, 2, 3],
    {"values": [{}]},
    float("nan"),
]
_TOKENS = [
    *(each.encode(errors="surrogatepass") for each in TEXTS),
    *(b"\xff", b"\xff\xfe", b"\xc3", b"\\ud800", b"\\u0000", b"&#0;", b"&#xD800;", b"&#55296;"),
    *(b"\r\n", b"\n", b"\n---\n", b"\n+++\n", b"\n<<<<<<< a\n", b"\n=======\n", b"<![CDATA["),
    *(b"[" * 3000, b'{"a":' * 3000, b"<a>" * 3000),
]


def of_bytes(random, content):
    start = random.randint(0, len(content))
    end = min(len(content), start + random.choice([1, 1, 4, 40, 400]))
    before, part, after = content[:start], content[start:end], content[end:]
    return random.choice(
        [
            lambda: before,
            lambda: before + after,
            lambda: before + part * random.choice([2, 50]) + after,
            lambda: (
                before + bytes(x ^ 1 << random.randrange(8) for x in part[:1]) + part[1:] + after
            ),
            lambda: before + random.choice(_TOKENS) + part + after,
            lambda: before + random.choice(_TOKENS) + after,
        ]
    )()


def of_lines(random, content):
    lines = content.splitlines(keepends=True) or [b""]
    line = lines.pop(random.randrange(len(lines)))
    for _ in range(random.randrange(3)):
        lines.insert(random.randint(0, len(lines)), line)
    return b"".join(lines)


def of_numbers(random, content):
    return _replace_one(random, content, rb"\d+", lambda _: str(random.choice(NUMBERS)).encode())


def of_fields(random, content):
    """For lines of `key: value` or `key = value`, where a value may be JSON."""

    def other(old):
        if old.startswith((b"{", b"[")) and random.randrange(4):
            return of_json(random, old)
        value = random.choice(VALUES)
        is_bare = isinstance(value, str) and value.isascii() and random.randrange(2)
        return (value if is_bare else json.dumps(value)).encode()

    return _replace_one(random, content, rb"(?:(?<=\w: )|(?<=\w = )).+", other)


def of_json(random, content):
    try:
        holder = [json.loads(content)]
        places = list(_places(holder))
    except (ValueError, RecursionError):
        return content
    parent, key = random.choice(places)
    action = random.randrange(6)
    if action == 0 and parent is not holder:
        del parent[key]
    elif action == 1 and isinstance(parent, dict):
        parent[str(random.choice([*TEXTS, *NUMBERS]))] = parent.pop(key)
    elif action == 2:
        other, other_key = random.choice(places)
        parent[key] = copy.deepcopy(other[other_key])
    else:
        alike = {str: TEXTS, int: NUMBERS}.get(type(parent[key]), VALUES)
        parent[key] = random.choice(VALUES if action == 3 else alike)
    return json.dumps(holder[0]).encode()


def of_xml(random, content):
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError):
        return content
    elements = list(root.iter())
    element, other = random.choice(elements), random.choice(elements)
    action = random.randrange(5)
    if action == 0:
        element.tag = other.tag
    elif action == 1:
        element.append(copy.deepcopy(other))
    elif action == 2:
        element.clear()
    elif action == 3:
        element.text = random.choice(TEXTS)
    else:
        key = random.choice([*element.attrib, "file", "time"])
        element.set(key, str(random.choice([*TEXTS, *NUMBERS])))
    return ElementTree.tostring(root)


def of_sqlite(random, content):
    with (
        closing(sqlite3.connect(":memory:", isolation_level=None)) as database,
        suppress(sqlite3.Error, ValueError, OverflowError, IndexError, MemoryError),
    ):
        database.deserialize(content)
        tables = database.execute("select name from sqlite_master where type = 'table'")
        (table,) = random.choice(tables.fetchall())
        column = random.choice(database.execute(f"pragma table_info({table})").fetchall())[1]
        value = random.choice([*NUMBERS, *TEXTS, None, b"", b"\xff" * 300])
        change, values = random.choice(
            [
                *[(f"update {table} set {column} = ? where rowid = 1", [value])] * 4,
                (f"delete from {table}", []),
                (f"drop table {table}", []),
                (f"alter table {table} rename column {column} to other", []),
            ]
        )
        database.execute(change, values)
        return database.serialize()
    return content


def mutated(random, samples, mutations):
    content = random.choice(samples)
    for _ in range(random.choice([1, 1, 2, 4])):
        content = random.choice(mutations)(random, content)
    return content


def _replace_one(random, content, pattern, other):
    if not (found := list(re.finditer(pattern, content))):
        return content
    one = random.choice(found)
    return content[: one.start()] + other(one[0]) + content[one.end() :]


def _places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from _places(value[key])
