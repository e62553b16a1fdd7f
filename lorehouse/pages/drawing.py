"""Lays out boxes and arrows in layers, for the template that draws them as SVG."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from statistics import fmean
from unicodedata import east_asian_width

ROOM = 1140  # A drawing that would be wider runs downwards, if that makes it narrower.
_MOST_CHARACTERS = 34
_LABEL_WIDTH, _DETAIL_WIDTH = 7.3, 6.1  # Of a character, at the stylesheet's sizes.
_PADDING, _MARGIN, _BETWEEN_SLOTS, _BETWEEN_LAYERS = 12, 8, 16, 72
_BETWEEN_PORTS = 9
_SWEEPS = 6

_Slot = Hashable  # A box's id, or the place where a long arrow crosses a layer.
_Pair = tuple[float, float]  # Along the flow, and across it.


@dataclass(frozen=True, slots=True)
class Box:
    id: str
    label: str
    detail: str = ""
    href: str | None = None
    is_focus: bool = False


@dataclass(frozen=True, slots=True)
class Arrow:
    start: str
    end: str
    is_doubtful: bool = False
    says: str = ""  # On hover.
    label: str = ""  # On it, if there is room.


@dataclass(frozen=True, slots=True)
class Diagram:
    title: str
    boxes: Sequence[Box]
    arrows: Sequence[Arrow]


@dataclass(frozen=True, slots=True)
class Placed:
    box: Box
    label: str  # Cut to fit, as is `detail`.
    detail: str
    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, slots=True)
class Routed:
    arrow: Arrow
    path: str  # As SVG writes one.
    label_at: tuple[int, int] | None


@dataclass(frozen=True, slots=True)
class Drawing:
    width: int
    height: int
    boxes: list[Placed]
    arrows: list[Routed]


def laid_out(diagram: Diagram) -> Drawing:
    """No two boxes overlap, and no arrow passes through one. Arrows to itself are left out."""
    boxes = {box.id: box for box in diagram.boxes}
    arrows = [x for x in diagram.arrows if x.start != x.end and {x.start, x.end} <= boxes.keys()]
    depths = _depths(list(boxes), arrows)
    layers: list[list[_Slot]] = [[] for _ in range(max(depths.values(), default=0) + 1)]
    for name in boxes:
        layers[depths[name]].append(name)
    routes: list[tuple[Arrow, list[_Slot]]] = []
    for number, arrow in enumerate(arrows):
        first, last = sorted((arrow.start, arrow.end), key=depths.__getitem__)
        lane = [(number, depth) for depth in range(depths[first] + 1, depths[last])]
        for slot in lane:
            layers[slot[1]].append(slot)
        routes.append((arrow, [first, *lane, last]))
    sideways = _drawn(boxes, layers, routes, downwards=False)
    if sideways.width <= ROOM:
        return sideways
    return min(sideways, _drawn(boxes, layers, routes, downwards=True), key=lambda x: x.width)


def _depths(names: list[str], arrows: Sequence[Arrow]) -> dict[str, int]:
    """Arrows lead to deeper layers, but for the few that close a cycle."""
    after: dict[str, set[str]] = {name: set() for name in names}
    before: dict[str, set[str]] = {name: set() for name in names}
    for arrow in arrows:
        after[arrow.start].add(arrow.end)
        before[arrow.end].add(arrow.start)
    depths: dict[str, int] = {}
    while left := [name for name in names if name not in depths]:
        waits = {x: len(before[x].difference(depths)) for x in left}
        name = min(left, key=lambda x: (waits[x] > 0, waits[x] - len(after[x].difference(depths))))
        depths[name] = 1 + max((depths.get(x, -1) for x in before[name] | after[name]), default=-1)
    for name in reversed(list(depths)):  # Each moves up to what it points at.
        deeper = [depths[x] for x in before[name] | after[name] if depths[x] > depths[name]]
        if deeper and len(deeper) * 2 > len(before[name] | after[name]):
            depths[name] = min(deeper) - 1
    return depths


def _drawn(
    boxes: dict[str, Box],
    layers: list[list[_Slot]],
    routes: list[tuple[Arrow, list[_Slot]]],
    *,
    downwards: bool,
) -> Drawing:
    def turned(along: float, across: float) -> tuple[int, int]:
        return (round(across), round(along)) if downwards else (round(along), round(across))

    sizes: dict[_Slot, _Pair] = defaultdict(lambda: (0, 0))
    sizes |= {name: turned(*_size(box)) for name, box in boxes.items()}
    middles = _across(layers, [route for _, route in routes], sizes)
    spans: dict[_Slot, _Pair] = {}
    end: float = _MARGIN - _BETWEEN_LAYERS
    for layer in filter(None, layers):
        start = end + _BETWEEN_LAYERS
        end = start + max(sizes[slot][0] for slot in layer)
        spans |= dict.fromkeys(layer, (start, end))
    placed = []
    for name, box in boxes.items():
        (start, stop), across = spans[name], sizes[name][1]
        corner, size = turned(start, middles[name] - across / 2), turned(stop - start, across)
        placed.append(Placed(box, _cut(box.label), _cut(box.detail), *corner, *size))
    ports = _ports([route for _, route in routes], middles, sizes)
    routed: list[Routed] = []
    for number, (arrow, route) in enumerate(routes):
        points = [(along, ports[number, slot]) for slot in route for along in spans[slot]][1:-1]
        curves = []
        for start_at, end_at in pairwise(points if route[0] == arrow.start else points[::-1]):
            half = (start_at[0] + end_at[0]) / 2
            controls = (start_at, (half, start_at[1]), (half, end_at[1]), end_at)
            curves.append([turned(*each) for each in controls])
        steps = ("C" + " ".join(f"{x},{y}" for x, y in curve[1:]) for curve in curves)
        path = "M{},{}".format(*curves[0][0]) + "".join(steps)
        routed.append(Routed(arrow, path, _room_for(arrow.label, curves, routed)))
    breadth = max((middles[slot] + sizes[slot][1] / 2 for slot in middles), default=0)
    return Drawing(*turned(max(end, 0) + _MARGIN, breadth + _MARGIN), placed, routed)


def _ports(
    routes: list[list[_Slot]], middles: dict[_Slot, float], sizes: dict[_Slot, _Pair]
) -> dict[tuple[int, _Slot], float]:
    """Where each route meets each of its slots. Those on one side of a box fan out along it."""
    ports = {(number, x): middles[x] for number, route in enumerate(routes) for x in route}
    for end, beside in ((0, 1), (-1, -2)):
        sides: dict[_Slot, list[int]] = defaultdict(list)
        for _, number in sorted((middles[x[beside]], n) for n, x in enumerate(routes)):
            sides[routes[number][end]].append(number)
        for slot, numbers in sides.items():
            step = min(_BETWEEN_PORTS, (sizes[slot][1] - 4) / len(numbers))
            for place, number in enumerate(numbers):
                ports[number, slot] += (place - (len(numbers) - 1) / 2) * step
    return ports


def _room_for(
    label: str, curves: list[list[tuple[int, int]]], others: Sequence[Routed]
) -> tuple[int, int] | None:
    """A point on the arrow that is clear of other labels. Straight stretches are tried first."""
    taken = [(len(each.arrow.label), *each.label_at) for each in others if each.label_at]
    for curve, t in product(curves[1::2] + curves[::2] if label else (), (0.5, 0.3, 0.7)):
        weights = ((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3)
        x, y = (round(fmean(each, weights)) for each in zip(*curve, strict=True))
        if all(
            abs(y - other_y) > 11
            or abs(x - other_x) > (len(label) + length) * _DETAIL_WIDTH / 2 + 4
            for length, other_x, other_y in taken
        ):
            return x, y
    return None


def _across(
    layers: list[list[_Slot]], routes: list[list[_Slot]], sizes: dict[_Slot, _Pair]
) -> dict[_Slot, float]:
    """Each slot's middle. Sweeps to and fro draw it towards its neighbours, to undo crossings."""
    earlier: dict[_Slot, list[_Slot]] = defaultdict(list)
    later: dict[_Slot, list[_Slot]] = defaultdict(list)
    for first, second in dict.fromkeys(pair for route in routes for pair in pairwise(route)):
        later[first].append(second)
        earlier[second].append(first)
    middles: dict[_Slot, float] = {}
    for layer in layers:
        middles |= _spread(dict.fromkeys(layer, 0.0), sizes)
    for sweep in range(_SWEEPS + 1):
        order, neighbours = (layers[::-1], later) if sweep % 2 else (layers, earlier)
        for layer in order:
            wishes = {x: fmean(middles[each] for each in neighbours[x] or [x]) for x in layer}
            middles |= _spread(
                {x: wishes[x] for x in sorted(layer, key=middles.__getitem__)}, sizes
            )
    edge = min((middles[slot] - sizes[slot][1] / 2 for slot in middles), default=0)
    return {slot: middle - edge + _MARGIN for slot, middle in middles.items()}


def _spread(wishes: dict[_Slot, float], sizes: dict[_Slot, _Pair]) -> dict[_Slot, float]:
    """As near to their wishes as they can be without touching: a crowd shares the shortfall."""
    offsets: dict[_Slot, float] = {}  # If all were packed from nought.
    crowds: list[list[_Slot]] = []
    packed = 0.0

    def shift(crowd: list[_Slot]) -> float:
        return fmean(wishes[slot] - offsets[slot] for slot in crowd)

    for slot in sorted(wishes, key=wishes.__getitem__):
        offsets[slot] = packed + sizes[slot][1] / 2
        packed += sizes[slot][1] + _BETWEEN_SLOTS
        crowds.append([slot])
        while len(crowds) > 1 and shift(crowds[-2]) > shift(crowds[-1]):
            crowds[-2:] = [crowds[-2] + crowds[-1]]
    shifts = [(crowd, shift(crowd)) for crowd in crowds]
    return {slot: offsets[slot] + by for crowd, by in shifts for slot in crowd}


def _size(box: Box) -> _Pair:
    def columns(text: str) -> int:
        return sum(2 if east_asian_width(each) in "WF" else 1 for each in _cut(text))

    width = max(columns(box.label) * _LABEL_WIDTH, columns(box.detail) * _DETAIL_WIDTH)
    return width + 2 * _PADDING, 44 if box.detail else 30


def _cut(text: str) -> str:
    """The end of a name or a path says the most."""
    return text if len(text) <= _MOST_CHARACTERS else f"…{text[1 - _MOST_CHARACTERS :]}"
