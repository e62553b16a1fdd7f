"""Which class inherits from which."""

from collections import defaultdict
from collections.abc import Iterator

from warehouse.selection.code import Code, Defined

_Place = tuple[str, str]
# They call no method of a subclass but the special ones.
_INERT_BASES = {"object", "ABC", "Generic", "Protocol", "Exception", "BaseException", "Warning"}


class Classes:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._bases: dict[_Place, list[_Place]] = defaultdict(list)
        self._heirs: dict[_Place, list[_Place]] = defaultdict(list)
        self._outside: dict[_Place, list[str]] = defaultdict(list)
        for each in code.mentions_where("kind = 'inherit' and family = 'python'"):
            place = (each.path, each.owner)
            if each.target_path and each.target_key:
                self._bases[place].append((each.target_path, each.target_key))
                self._heirs[each.target_path, each.target_key].append(place)
            elif each.name not in _INERT_BASES:
                self._outside[place].append(each.name)

    def ancestors(self, of: Defined) -> list[Defined]:
        return list(self._related(of, self._bases))

    def heirs(self, of: Defined) -> list[Defined]:
        return list(self._related(of, self._heirs))

    def outside_bases(self, of: Defined) -> list[str]:
        """The names of the ancestors that are not classes of this repository."""
        line = (of, *self.ancestors(of))
        outside = [name for each in line for name in self._outside.get((each.path, each.key), ())]
        return outside + [each.name for each in line if not each.is_class]

    def members(self, of: Defined) -> Iterator[Defined]:
        """Inherited ones included."""
        for each in (of, *self.ancestors(of)):
            yield from (
                x for x in self._code.definitions(each.path).values() if x.parent == each.key
            )

    def _related(self, of: Defined, links: dict[_Place, list[_Place]]) -> Iterator[Defined]:
        places = [(of.path, of.key)]
        for place in places:
            places += [each for each in links.get(place, ()) if each not in places]
        self._code.load_definitions([path for path, _ in places])
        return filter(None, (self._code.definitions(path).get(key) for path, key in places[1:]))
