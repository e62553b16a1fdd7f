"""What is worked out once for all the functions of a change."""

from functools import cached_property

from warehouse.verify.normal.declarations import Declaration
from warehouse.verify.normal.forms import Form
from warehouse.verify.normal.lookup import Lookup
from warehouse.verify.normal.renames import find_renames
from warehouse.verify.normal.terms import words_in
from warehouse.verify.normal.versions import Version, Versions
from warehouse.verify.sources import Sources, Subject

_MOST_PAIRS = 8


class Pair(Versions):
    def __init__(self, old: Sources, new: Sources, grammar: str) -> None:
        super().__init__(old, new, grammar)
        if renames := find_renames(self):
            self.new.rename(renames)

    @cached_property
    def lookups(self) -> dict[Version, Lookup]:
        old, new = self.old.sources.overridden, self.new.sources.overridden
        overridden = None if old is None or new is None else old | new
        return {each: Lookup(each, overridden) for each in (self.old, self.new)}

    @cached_property
    def used_elsewhere(self) -> set[Declaration]:
        """Changes that a method may reach, which code that we cannot see may call back."""
        reached: set[Declaration] = set()
        for version in (self.old, self.new):
            waiting = [
                x for x in version.all() if x.owner and x.kind == "function" and not x.is_static
            ]
            while waiting:
                for name in words_in(waiting.pop().text):
                    found = [x for x in version.named.get(name, ()) if x not in reached]
                    reached.update(found)
                    waiting += found
        return reached


_pairs: dict[tuple[int, int, str], Pair] = {}


def pair_of(old: Subject, new: Subject) -> Pair:
    key = id(old.sources), id(new.sources), new.grammar  # A pair keeps both alive.
    if key not in _pairs:
        if len(_pairs) >= _MOST_PAIRS:
            del _pairs[next(iter(_pairs))]
        _pairs[key] = Pair(old.sources, new.sources, new.grammar)
    return _pairs[key]


def home_of(subject: Subject, version: Version) -> Declaration | None:
    holders = (x for x in version.files.get(subject.path, ()) if x.holds(subject.node))
    return min(holders, key=lambda x: (len(x.nodes[-1].text or b""), x.is_head), default=None)


def own_form(subject: Subject, version: Version) -> Form:
    home = home_of(subject, version)
    names = home.name_nodes if home else ()
    return version.normaliser(subject.path).form([subject.node], names)
