"""Which functions of a changed file get a verdict, and what is left without one."""

import re
from typing import NamedTuple

from warehouse.graph.fingerprints import changed_symbols
from warehouse.graph.languages import Language, language_of
from warehouse.verify.functions import Found, functions_in, paired
from warehouse.verify.languages import PACKAGES
from warehouse.verify.results import Unchecked
from warehouse.verify.sources import Sources


class Pair(NamedTuple):
    old: Found
    new: Found

    @property
    def is_edited(self) -> bool:
        return self.old.text != self.new.text


class Scope(NamedTuple):
    pairs: list[Pair]  # Every function that both versions have.
    unchecked: list[Unchecked]
    changed_names: set[str]  # Of constants, fields and whatever else is no function.


def verifiable_language(path: str) -> Language | None:
    language = language_of(path)
    return language if language and language.grammar in PACKAGES else None


def scope_of(old: Sources, new: Sources, path: str, language: Language) -> Scope:
    if path not in old.texts or path not in new.texts:
        return Scope([], [Unchecked(path, "", "added" if path in new.texts else "removed")], set())
    before, after = (functions_in(each, path, language) for each in (old, new))
    scope = Scope([], [], set())
    for was, now in paired(*([x for x in side if not x.is_local] for side in (before, after))):
        if was and now:
            scope.pairs.append(Pair(was, now))
        elif only := was or now:
            name = only.definition.qualified_name
            scope.unchecked.append(Unchecked(path, name, "added" if now else "removed"))
    functions = {each.definition.key for each in (*before, *after)}
    inside = tuple(f"{key}." for key in functions)
    for key, change in changed_symbols(language, old.texts[path], new.texts[path]):
        is_told = change != "changed" and any(each.startswith(f"{key}.") for each in functions)
        if key not in functions and not key.startswith(inside) and not is_told:
            name = key.partition("~")[0]
            reason = "changed outside any function" if change == "changed" else change
            scope.unchecked.append(Unchecked(path, name, reason))
            scope.changed_names.update(name.split(".")[-1:] if name else ())
    return scope


def mentions_any(found: Found, names: set[str]) -> bool:
    return bool(names) and not names.isdisjoint(re.findall(r"[\w$#]+", found.text))
