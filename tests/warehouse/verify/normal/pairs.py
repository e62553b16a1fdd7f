"""Tables of pairs. In each line `«old¦new»` marks an edit, after `=` if the two must be proved
the same, or `!` if they differ. `¶` starts a new line."""

import re

from tests.support.verifying import subject
from warehouse.verify.normal.sameness import same_once_normalised

_EDIT = re.compile(r"«(.*?)¦(.*?)»")


def cases(**tables):
    return [
        (suffix, line[0] == "=", line[2:])
        for suffix, table in tables.items()
        for line in table.strip().splitlines()
    ]


def versions(text):
    return [_EDIT.sub(rf"\{side}", text).replace("¶", "\n") + "\n" for side in (1, 2)]


def subjects(suffix, text):
    found = [subject(suffix, each) for each in versions(text)]
    assert not any(x.sources.root(x.path, x.grammar).has_error for x in found)
    return found


def is_proved(suffix, text):
    return same_once_normalised(*subjects(suffix, text)) is not None
