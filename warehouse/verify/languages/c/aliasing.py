"""The IR keeps arrays, fields and globals apart, where a C pointer can reach any of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.types import Int
from warehouse.verify.languages.c.types import CHAR, CType, Number, Struct


@dataclass(slots=True)
class Accesses:
    # For each way that a type was reached, whether it was written. "named" is a field or global.
    ways: dict[str, dict[str, bool]] = field(default_factory=dict)
    vectors: set[tuple[str, object]] = field(default_factory=set)  # Kept in fields or globals.
    recast: set[CType] = field(default_factory=set)  # What pointers that changed type point to.
    has_literal_pointers: bool = False
    compares_char_pointers: bool = False

    def note(self, kind: CType, way: str, is_write: bool) -> None:
        held = kind.held if isinstance(kind, Number) else None
        # A pointer may reach an integer whatever its sign.
        key = f"{held.bits}-bit integer" if isinstance(held, Int) else f"`{kind}`"
        ways = self.ways.setdefault(key, {})
        ways[way] = ways.get(way, False) or is_write

    def note_recast(self, kinds: Iterable[CType]) -> None:
        seen = (each for each in kinds if isinstance(each, Number | Struct))
        # The three kinds of char are told apart by `note`.
        self.recast.update(CHAR if isinstance(x, Number) and x.rank == 1 else x for x in seen)

    def require_apart(self) -> None:
        for key, ways in self.ways.items():
            if len(ways) > 1 and any(ways.values()):
                raise UnsupportedError(f"a pointer that may reach a {key} that is used another way")
        if len(self.recast) > 1 and any(any(each.values()) for each in self.ways.values()):
            raise UnsupportedError("a write where one object may be seen as two types")
        if len(self.vectors) > len({kind for kind, _ in self.vectors}):
            raise UnsupportedError("several vectors in fields or globals")
        if self.has_literal_pointers and self.compares_char_pointers:
            raise UnsupportedError("a comparison of pointers that may be string literals")

    def assumptions(self) -> list[str]:
        ways = [way for each in self.ways.values() for way in each]
        has_arrays = any(way not in ("named", "pointer") for way in ways)
        if ways.count("pointer") > 1 or (has_arrays and len(self.ways) > 1):
            return ["pointers to different types, `char` included, do not overlap"]
        return []
