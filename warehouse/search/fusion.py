"""Adds what chunks mean to what their words scored."""

from heapq import nlargest

from warehouse.embeddings.neighbours import NEIGHBOURS, Neighbours
from warehouse.search.layout import File
from warehouse.search.reader import Place

_UNRELATED = 0.2  # A cosine that any two texts may reach.


def related(neighbours: Neighbours) -> list[Place]:
    similarities = neighbours.similarities
    nearest = nlargest(NEIGHBOURS, similarities, key=similarities.__getitem__)
    return [place for place in nearest if similarities[place] > _UNRELATED]


def fused(
    scores: dict[Place, float], neighbours: Neighbours, files: dict[int, File], share: float
) -> dict[Place, float]:
    """The nearest chunk gains `share` of the best score by words, and the furthest nothing.

    Scores are added, not ranks, so that a clear winner by words stays one.
    """
    nearest = related(neighbours)
    near = {place: neighbours.similarities[place] for place in nearest if place in scores}
    if not near:
        return scores
    is_crowded = len(nearest) == NEIGHBOURS
    floor = neighbours.similarities[nearest[-1]] if is_crowded else _UNRELATED
    span = max(near.values()) - floor
    best = max(scores.values()) or 1.0

    def gain(place: Place) -> float:
        if place in near:
            return best * ((near[place] - floor) / span if span else 1.0)
        key = place[0]
        is_embedded = key in neighbours.finished_files.get(files[key].source, ())
        # Words stand in for a vector that is yet to come, or new code would rank below old.
        return 0.0 if is_embedded else scores[place]

    return {place: score + share * gain(place) for place, score in scores.items()}
