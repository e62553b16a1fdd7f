"""Which functions of a changed file get a verdict, and what is left without one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from warehouse.graph.fingerprints import changed_symbols
from warehouse.graph.languages import Language, language_of
from warehouse.verify.functions import Found, functions_in, paired, unnamed_functions
from warehouse.verify.languages import PACKAGES
from warehouse.verify.normal.declarations import declarations_in
from warehouse.verify.normal.dialects import DIALECTS
from warehouse.verify.results import BARE_RETURN, MOVED, REDEFINED, UNNAMED, UNPARSED, Unchecked
from warehouse.verify.sources import Sources

# Compilers end a line there, and our grammars let a comment run on.
_BARE_RETURN = re.compile(r"(?://|#)[^\r\n]*\r+[ \t]*\S")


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
    removed: list[Found]
    added: list[Found]


def verifiable_language(path: str) -> Language | None:
    language = language_of(path)
    return language if language and language.grammar in PACKAGES else None


def scope_of(old: Sources, new: Sources, path: str, language: Language) -> Scope:
    before, after = (functions_in(x, path, language) if path in x.texts else [] for x in (old, new))
    if path not in old.texts or path not in new.texts:
        whole = Unchecked(path, "", "added" if path in new.texts else "removed")
        return Scope([], [whole], set(), before, after)
    scope = Scope([], [], set(), [], [])
    for was, now in paired(*([x for x in side if not x.is_local] for side in (before, after))):
        if was and now:
            scope.pairs.append(Pair(was, now))
        elif only := was or now:
            name = only.definition.qualified_name
            scope.unchecked.append(Unchecked(path, name, "added" if now else "removed"))
            (scope.added if now else scope.removed).append(only)
    functions = {each.definition.key for each in (*before, *after)}
    inside = tuple(f"{key}." for key in functions)
    for key, change in changed_symbols(language, old.texts[path], new.texts[path]):
        is_told = change != "changed" and any(each.startswith(f"{key}.") for each in functions)
        if key not in functions and not key.startswith(inside) and not is_told:
            name = key.partition("~")[0]
            edited = REDEFINED if name else "changed outside any function"
            reason = edited if change == "changed" else change
            scope.unchecked.append(Unchecked(path, name, reason))
            scope.changed_names.update(name.split(".")[-1:] if name else ())
    roots = [each.root(path, language.grammar) for each in (old, new)]
    unnamed = [unnamed_functions(*each) for each in zip(roots, (before, after), strict=True)]
    if any(_BARE_RETURN.search(each.texts[path]) for each in (old, new)):
        return scope._replace(pairs=[], unchecked=[Unchecked(path, "", BARE_RETURN)])
    if _is_rearranged(path, roots, language):
        scope.unchecked.append(Unchecked(path, "", "order or directives changed"))
    if roots[1].has_error and not roots[0].has_error:
        scope.unchecked.append(Unchecked(path, "", UNPARSED))
    elif unnamed[0] - unnamed[1] and unnamed[1] - unnamed[0]:
        scope.unchecked.append(Unchecked(path, "", UNNAMED))
    return scope


def _is_rearranged(path: str, roots: Sequence[Node], language: Language) -> bool:
    """Fingerprints see neither a directive in a comment nor where a definition stands."""
    old, new = (declarations_in(path, root, DIALECTS[language.grammar]) for root in roots)
    directives = [
        [x.text for x in side if x.nodes[-1].type.endswith("comment")] for side in (old, new)
    ]
    before, after = ([(x.owner, x.names) for x in side if x.names] for side in (old, new))
    counts = Counter(before), Counter(after)
    kept = [[x for x in side if counts[0][x] == counts[1][x]] for side in (before, after)]
    return directives[0] != directives[1] or kept[0] != kept[1]


def moved_and_changed(scopes: Sequence[Scope]) -> Iterator[Unchecked]:
    """What left one file, and came to another under its name with another text."""
    texts: dict[str, list[str]] = {}
    for each in (x for scope in scopes for x in scope.removed if not x.is_local):
        texts.setdefault(each.definition.qualified_name, []).append(each.text)
    for each in (x for scope in scopes for x in scope.added if not x.is_local):
        name = each.definition.qualified_name
        if name in texts and each.text not in texts[name]:
            yield Unchecked(each.subject.path, name, MOVED)


def mentions_any(found: Found, names: set[str]) -> bool:
    return bool(names) and not names.isdisjoint(re.findall(r"[\w$#]+", found.text))
