"""Compares what a use meant before a change with what it means after."""

from typing import NamedTuple

from warehouse.graph import expressions as e
from warehouse.graph.linking import members
from warehouse.graph.linking.project import File, Symbol
from warehouse.graph.linking.values import (
    ANYTHING,
    Atom,
    External,
    Function,
    Generic,
    Module,
    Object,
    Overloaded,
    Parent,
    Slot,
    Type,
    Value,
)
from warehouse.review.signatures.dialect import Callee, Dialect, Site
from warehouse.review.signatures.go import Go
from warehouse.review.signatures.java import Java
from warehouse.review.signatures.python import Python
from warehouse.review.signatures.script import Script

DIALECTS: dict[str, Dialect] = {"python": Python(), "script": Script(), "go": Go(), "java": Java()}


class Lost(NamedTuple):
    """A name that is no longer there."""

    name: str
    was: Symbol | None  # What it stood for, if that was a definition of ours.
    holder: File | None  # The old file that offered it.


class Refused(NamedTuple):
    """A call that no longer binds."""

    old: Symbol
    new: Symbol
    reason: str


def judge(dialect: Dialect, old: Site, new: Site) -> Lost | Refused | None:
    if new.file.facts.problem or not dialect.can_break(new):
        return None
    verdict = _lost(dialect, old, new) or _refused(dialect, old, new)
    return None if verdict is None or dialect.is_guarded(new) else verdict


def symbol_of(atom: Atom) -> Symbol | None:
    match atom:
        case Function(symbol) | Slot(symbol) | Object(symbol) | Parent(symbol):
            return symbol if symbol.file.path else None
        case Type(inner) | Generic(_, (inner,)) | Overloaded((inner, *_)):
            return symbol_of(inner)
    return None


def _is_nothing(value: Value) -> bool:
    """The linker answers for an unknown name with anything, or with something from outside."""
    return all(each is ANYTHING or type(each) is External for each in value)


def _lost(dialect: Dialect, old: Site, new: Site) -> Lost | None:
    named, before, after = new.named, old.targets(), new.targets()
    if type(named) is e.Special and named.operands and type(named.operands[0]) is e.Name:
        named = named.operands[0] if named.name == "variable" else named
    if type(named) is e.Import:
        return _lost_module(dialect, old, new, named.specifier)
    if not _is_nothing(after) or not before or ANYTHING in before:
        return None
    was = symbol_of(before[0])
    if type(named) is e.Name:
        if _is_nothing(before) or dialect.scope_may_have(new, named):
            return None
        is_own = old.file.binding(named.name) or not was
        return Lost(new.reference.name, was, old.file if is_own or not was else was.file)
    if type(named) is not e.Member:
        return None
    name = named.name.removesuffix("()").rpartition(" ")[2]
    owners, earlier = new.owners(), old.owners()
    if not owners or list(map(_identity, owners)) != list(map(_identity, earlier)):
        return None
    module = earlier[0] if type(earlier[0]) is Module else None
    is_reexport = module and module.file and module.file.path and before != after
    if (_is_nothing(before) and not is_reexport) or dialect.universal_members.fullmatch(name):
        return None
    if any(_may_have(dialect, new, owner, named.name, name) for owner in owners):
        return None
    if dialect.looks_up_at_run_time and new.code.is_assigned(name, new.file):
        return None
    holder = module.file if module and module.file else was.file if was else None
    if not holder and type(before[0]) is Module:
        holder = before[0].file
    return Lost(name, was, holder)


def _lost_module(dialect: Dialect, old: Site, new: Site, specifier: str) -> Lost | None:
    match old.targets(), new.targets():
        case (Module(_, File() as file),), after if file.path and _is_nothing(after):
            if new.code.linker.project.has_file(file.path) or dialect.may_import(new, specifier):
                return None
            return Lost(specifier, None, file)
        case (Module(package, None),), after if _is_nothing(after):
            paths = old.code.linker.project.paths()
            gone = (x for x in paths if not new.code.linker.project.has_file(x))
            files = filter(None, map(old.code.linker.project.file, gone))
            holder = next((each for each in files if each.package == package), None)
            return Lost(specifier, None, holder) if holder else None
        case (Type() as atom,), after if _is_nothing(after) and (was := symbol_of(atom)):
            kept = new.code.linker.project.file(was.file.path)
            is_unread = kept is not None and bool(kept.facts.problem)
            owner = was.file.symbol(was.definition.parent)
            is_open = owner is not None and bool(owner.definition.bases)
            if not (is_unread or is_open or dialect.may_import(new, specifier)):
                return Lost(was.definition.name, was, was.file)
    return None


def _identity(owner: Atom) -> object:
    """What stays the same when a class moves, or a module becomes a package."""
    if type(owner) is Module:
        return Module
    symbol = symbol_of(owner)
    return type(owner), symbol and symbol.definition.name


def _may_have(dialect: Dialect, site: Site, owner: Atom, key: str, name: str) -> bool:
    if type(owner) is Module:
        return dialect.module_may_have(site, owner, name)
    if not isinstance(owner, Object | Generic | Type | Parent) or not (symbol := symbol_of(owner)):
        return True
    linker, rules = site.code.linker, site.file.rules
    candidates = [Object(symbol), *_subclasses(dialect, site, owner)]
    if type(owner) is Parent and not _is_mixed_in(site, symbol):
        candidates = candidates[:1]
    if any(not _is_nothing(members.member(linker, rules, x, key)) for x in candidates[1:]):
        return True
    for ancestor in {x for each in candidates for x in members.ancestry(linker, each)}:
        if dialect.class_may_have(site, ancestor, name):
            return True
        declarer = symbol_of(ancestor)
        is_skipped = type(owner) is Parent and declarer is symbol
        if (
            declarer
            and not is_skipped
            and declarer.file.binding(f"{declarer.definition.key}.{key}")
        ):
            return True
    return False


def _subclasses(dialect: Dialect, site: Site, owner: Atom) -> list[Object]:
    """Those that the receiver may really be. A class that is named is itself."""
    symbol = symbol_of(owner)
    is_named = type(owner) is Type and type(owner.instance) is Object
    if not symbol or is_named or not dialect.looks_up_at_run_time:
        return []
    return site.code.descendants(symbol)


def _is_mixed_in(site: Site, symbol: Symbol) -> bool:
    """Then `super()` may lead to a class that is not among its own ancestors."""
    return any(len(each.symbol.definition.bases) > 1 for each in site.code.descendants(symbol))


def _refused(dialect: Dialect, old: Site, new: Site) -> Refused | None:
    if type(new.reference.expr) is not e.Call or type(old.reference.expr) is not e.Call:
        return None
    now = _callees(dialect, new)
    reasons = [dialect.refusal(new, each) for each in now]
    if not now or not all(reasons):
        return None
    before = _callees(dialect, old)
    if not before or any(dialect.refusal(old, each) for each in before):
        return None
    is_same_call = _shape(old.reference.expr) == _shape(new.reference.expr)
    declared = [[(x.forms, x.symbol.definition.signature) for x in at] for at in (before, now)]
    if not is_same_call and declared[0] == declared[1]:
        return None  # The call was edited, and what it calls was not.
    if dialect.looks_up_at_run_time and _may_reach_another(dialect, new, now[0]):
        return None
    return Refused(before[0].symbol, now[0].symbol, reasons[0] or "")


def _shape(call: e.Call) -> tuple[object, ...]:
    return len(call.arguments), *(name for name, _ in call.keywords)


def _callees(dialect: Dialect, site: Site) -> list[Callee]:
    """Empty unless all are known."""
    found = [dialect.callee(site, each) for each in site.targets()]
    return [each for each in found if each] if all(found) else []


def _may_reach_another(dialect: Dialect, site: Site, callee: Callee) -> bool:
    """Whether a replacement or a subclass's own version may take the call."""
    linker, named = site.code.linker, site.named
    if site.code.is_assigned(site.reference.name, site.file, callee.symbol.definition.key):
        return True
    others: list[Atom] = []
    for owner in site.owners():
        if type(owner) is Parent:
            if _is_mixed_in(site, owner.symbol):
                return True
        elif type(named) is e.Member:
            for subclass in _subclasses(dialect, site, owner):
                others += members.member(linker, site.file.rules, subclass, named.name)
    for target in site.targets():
        if type(target) is Type:
            others += map(Type, _subclasses(dialect, site, target))
    callees = (dialect.callee(site, each) for each in others)
    return any(each is None or not dialect.refusal(site, each) for each in callees)
