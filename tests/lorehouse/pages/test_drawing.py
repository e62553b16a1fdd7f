import random
import re
from itertools import combinations

from lorehouse.pages.drawing import Arrow, Box, Diagram, laid_out
from tests.support.samples import SEED


def holds(box, x, y, slack):
    inside_x = box.x - slack <= x <= box.x + box.width + slack
    return inside_x and box.y - slack <= y <= box.y + box.height + slack


def test_any_graph_is_drawn_with_its_boxes_apart_and_its_arrows_attached():
    chance = random.Random(SEED)
    for size in range(25):
        names = [
            f"{'界' * chance.randrange(3)}{'n' * chance.randrange(45)}{n}" for n in range(size)
        ]
        pairs = {(chance.choice(names), chance.choice(names)) for _ in range(size * 2)}
        boxes = [Box(name, name, chance.choice(["", "path"])) for name in names]

        drawing = laid_out(Diagram("", boxes, [Arrow(*pair, label="12") for pair in sorted(pairs)]))

        placed = {each.box.id: each for each in drawing.boxes}
        assert list(placed) == names and len(drawing.arrows) == sum(a != b for a, b in pairs)
        for each in drawing.boxes:
            assert 0 <= each.x <= drawing.width - each.width
            assert 0 <= each.y <= drawing.height - each.height
        for a, b in combinations(drawing.boxes, 2):
            beside = a.x + a.width < b.x or b.x + b.width < a.x
            assert beside or a.y + a.height < b.y or b.y + b.height < a.y
        for each in drawing.arrows:
            points = [(int(x), int(y)) for x, y in re.findall(r"(-?\d+),(-?\d+)", each.path)]
            assert holds(placed[each.arrow.start], *points[0], 1)
            assert holds(placed[each.arrow.end], *points[-1], 1)
            assert not any(holds(box, *at, -1) for box in drawing.boxes for at in points[1:-1])
        labels = [each.label_at for each in drawing.arrows if each.label_at]
        assert bool(labels) == bool(drawing.arrows)
        assert all(abs(a - c) > 12 or abs(b - d) > 10 for (a, b), (c, d) in combinations(labels, 2))
