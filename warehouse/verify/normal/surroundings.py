"""The guard on every proof: a function behaves as before only if what it depends on does."""

from collections.abc import Iterator
from typing import NamedTuple

from warehouse.verify.ir.code import Program
from warehouse.verify.normal.declarations import Declaration
from warehouse.verify.normal.lookup import Lookup
from warehouse.verify.normal.pairs import Pair, home_of, pair_of
from warehouse.verify.normal.search import Search
from warehouse.verify.normal.versions import Version
from warehouse.verify.sources import Subject

_MOST_LISTED = 3
_READS_ERASED = {"__doc__", "__annotations__", "get_type_hints", "getdoc", "get_annotations"}


class Around(NamedTuple):
    changed: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()


def changed_around(old: Subject, new: Subject, programs: tuple[Program, ...] = ()) -> Around:
    """Without programs, nothing but the function itself is taken as compared."""
    pair = pair_of(old, new)
    homes = home_of(old, pair.old), home_of(new, pair.new)
    if not homes[0] or not homes[1]:
        return Around(("the code around it",))
    relied_on = {x for each in programs for x in each.relies_on}
    covers = [x.covers - relied_on for x in programs] or [frozenset(), frozenset()]
    before = Search(pair, pair.old, old, homes[0], covers[0])
    after = Search(pair, pair.new, new, homes[1], covers[1])
    if (before.setting.digest, before.place) != (after.setting.digest, after.place):
        return Around(("what it is declared with",))
    changed = after.first_change() or before.first_change() or _first_reordering(before, after)
    if changed:
        return Around((changed,))
    if programs and _sees_new_parameters(before, after):
        return Around(("its own signature",))
    if _is_replaced(before, after):
        return Around(("an import",))
    erased = before.erased_changes() or before.own.erased != after.own.erased
    if erased and (before.words | after.words) & _READS_ERASED:
        return Around(("a docstring or an annotation",))
    assumptions = list(_assumptions(pair, before, after))
    if erased and pair.new.dialect.family == "python":
        assumptions.append("nothing reads docstrings or annotations at run time")
    return Around(assumptions=tuple(assumptions))


def _sees_new_parameters(before: Search, after: Search) -> bool:
    """A function that takes itself as a value can ask for them, as with `f.length`."""
    old, new = (x.subject.node.child_by_field_name("parameters") for x in (before, after))
    return (old and old.text) != (new and new.text) and any(
        each.name in after.home.names and not each.is_member and not each.is_called
        for each in after.own.mentions
    )


def _is_replaced(before: Search, after: Search) -> bool:
    """An import that gives way to another may bring other things under the same names."""
    return bool({x.path for x in before.added_imports} & {x.path for x in after.added_imports})


def _first_reordering(before: Search, after: Search) -> str | None:
    pair = before.pair
    for path in pair.changed_paths:
        twins = [
            after.home if each is before.home else pair.twin(pair.old, each)
            for each in pair.old.files.get(path, ())
            if each in before.reached
        ]
        positions = {each: at for at, each in enumerate(pair.new.files.get(path, ()))}
        kept = [x for x in twins if x and x in positions]
        moved = [positions[x] for x in kept]
        if moved == sorted(moved):
            continue
        for at, first in enumerate(kept):
            for second in kept[at + 1 :]:
                if positions[first] > positions[second] and _order_matters(first, second, pair.new):
                    return f"the order of {first.description} and {second.description}"
    return None


def _order_matters(first: Declaration, second: Declaration, version: Version) -> bool:
    layout, kinds = version.dialect.layout, {first.kind, second.kind}
    if layout.reads_in_order:
        return layout.overloads or not kinds <= {"function", "prototype"}
    if set(first.names) & set(second.names):
        return layout.files_are_scopes or "value" in kinds
    if any(x.text.startswith("macro_rules") for x in (first, second)):
        return True
    if any("*" in x.tokens and x.kind == "ambient" for x in (first, second)):
        return layout.files_are_scopes
    if kinds <= {"value", "statement"}:
        return layout.runs_on_loading
    # A default value or a decorator is evaluated where it is written, so rebinding a name matters.
    values = (x for x in (first, second) if x.kind in ("value", "statement"))
    is_rebound = any(
        x.kind == "statement" or any(len(version.named[name]) > 1 for name in x.names)
        for x in values
    )
    return layout.files_are_scopes and is_rebound


def _assumptions(pair: Pair, before: Search, after: Search) -> Iterator[str]:
    searches = {each.version: each for each in (before, after)}
    words = before.words | after.words
    reflects = words & pair.new.dialect.layout.reflection
    unattributed = [
        each.description
        for version, each in pair.changed
        if each is not searches[version].home
        and (each, "lowered") not in searches[version].seen
        and (
            reflects
            or words & set(each.names)
            or each in pair.used_elsewhere
            or each in searches[version].added_imports
            or _may_act_unnamed(each, pair.lookups[version])
        )
    ]
    unattributed += [
        f"`{x}`" for x in pair.changed_paths if x not in pair.old.files and x not in pair.new.files
    ]
    if names := list(dict.fromkeys(unattributed)):
        more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
        listed = ", ".join(names[:_MOST_LISTED]) + more
        yield f"changes that it does not name leave it alone: {listed}"


def _may_act_unnamed(declaration: Declaration, lookup: Lookup) -> bool:
    """As a method that other code calls back, or as an effect of loading."""
    if declaration.kind == "function" and not lookup.loading.runs(declaration):
        return (
            (bool(declaration.owner) and not declaration.is_static)
            or lookup.is_implicit(declaration)
            or declaration.nodes[-1].has_error
        )
    if declaration.kind == "value":
        return lookup.version.form(declaration).calls or bool(declaration.owner)
    return declaration.kind != "prototype"
