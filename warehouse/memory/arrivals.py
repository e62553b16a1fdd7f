"""Finds the facts whose code may have moved into some files, without judging all the others."""

import re
from collections import defaultdict
from collections.abc import Collection

import msgspec

from warehouse.memory import prints
from warehouse.memory.code import WORD, Code
from warehouse.memory.notebook import Notebook
from warehouse.memory.verdicts import Cache

_ANY_FILE = ""  # The clue of an anchor that has no words.


class _Lead(msgspec.Struct, array_like=True, gc=False):
    id: str
    path: str
    blob: str
    name: str
    words: list[str]


class _Leads(msgspec.Struct, array_like=True):
    version: str
    by_clue: dict[str, msgspec.Raw]  # Most are never decoded.


def may_have_arrived(
    code: Code, notebook: Notebook, paths: Collection[str], cache: Cache, owner: str
) -> set[str]:
    """The ids of facts from changed files whose name or words occur in one of `paths`."""
    by_clue = _leads(notebook, cache, f"leads {owner}".encode()).by_clue
    decode = msgspec.msgpack.Decoder(list[_Lead]).decode
    code.load(paths)
    found = set()
    for content in filter(None, map(code.content, paths)):
        words = {_ANY_FILE, *(word.decode() for word in set(WORD.findall(content)))}
        for lead in (each for clue in words & by_clue.keys() for each in decode(by_clue[clue])):
            missing = sum(word not in words for word in lead.words)
            allowed = len(lead.words) // 2 + 1 if lead.name and lead.name in words else 0
            if missing <= allowed and lead.path not in paths and code.blob(lead.path) != lead.blob:
                found.add(lead.id)
    return found


def _leads(notebook: Notebook, cache: Cache, key: bytes) -> _Leads:
    version, known = notebook.version(), cache.get(key, _Leads)
    if known and known.version == version:
        return known
    by_clue = defaultdict(list)
    for fact in notebook.facts():
        for anchor in fact.evidence:
            names = re.findall(r"\w+", anchor.symbol.partition("~")[0], re.ASCII)
            name, words = names[-1] if names else "", prints.words_of(anchor)
            lead = _Lead(fact.id, anchor.path, anchor.blob, name, words)
            for clue in {*names[-1:], words[0] if words else _ANY_FILE}:
                by_clue[clue].append(lead)
    encode = msgspec.msgpack.encode
    leads = _Leads(version, {clue: msgspec.Raw(encode(each)) for clue, each in by_clue.items()})
    cache.put(key, leads)
    return leads
