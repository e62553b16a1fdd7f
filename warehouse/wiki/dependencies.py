"""How modules depend on each other, in words and in diagrams that are small enough to read."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from warehouse.text.wording import counted
from warehouse.wiki.model import (
    Cited,
    Diagram,
    DiagramEdge,
    DiagramNode,
    Span,
    Statement,
    WikiSection,
)
from warehouse.wiki.saying import Part, code, section, series, verified
from warehouse.wiki.survey import Folder, Use

_MOST_NODES = 14
_ARROWS_FROM_A_NODE = 2
_MOST_LISTED = 10
_FAINTEST = 0.02  # Of the heaviest arrow.


def linked(folder: Folder) -> Span:
    return code(folder.name, page=folder.slug)


def use_statement(repo: str, use: Use, *subject: Part) -> Statement:
    chiefly: list[Part] = [", chiefly to ", series([*map(code, use.names)], 3)] if use.names else []
    count = f": {counted(use.references, 'reference')}"
    return verified(Cited(repo, use.path), *subject, count, *chiefly, ".")


def diagram_of(
    repo: str, uses: Sequence[Use], total: int, focus: Folder | None = None
) -> Diagram | None:
    if not uses:
        return None
    folders = dict.fromkeys(end for use in uses for end in (use.origin, use.target))
    some = f" These are {len(uses)} of {total:,}, chosen by weight." if len(uses) < total else ""
    return Diagram(
        verified(
            Cited(repo, focus.name if focus else "./"),
            f"An arrow leads to what a module uses, and counts the references.{some}",
        ),
        tuple(DiagramNode(each.name, each.slug, each == focus) for each in folders),
        tuple(DiagramEdge(x.origin.name, x.target.name, f"{x.references:,}") for x in uses),
    )


def outline(repo: str, uses: Sequence[Use], most_nodes: int = _MOST_NODES) -> Diagram | None:
    """The busiest modules, each with what it leans on most. `uses` has the heaviest first."""
    if len(uses) <= most_nodes:
        return diagram_of(repo, uses, len(uses))
    weights: Counter[Folder] = Counter()
    for use in uses:
        weights.update({use.origin: use.references, use.target: use.references})
    busiest = {folder for folder, _ in weights.most_common(most_nodes)}
    arrows: Counter[Folder] = Counter()
    drawn = []
    for use in (each for each in uses if each.references >= uses[0].references * _FAINTEST):
        if {use.origin, use.target} <= busiest and arrows[use.origin] < _ARROWS_FROM_A_NODE:
            arrows[use.origin] += 1
            drawn.append(use)
    return diagram_of(repo, drawn, len(uses))


def dependencies_page(repo: str, uses: list[Use]) -> list[WikiSection]:
    users = defaultdict(list)
    for use in uses:
        users[use.target].append(use)
    foundations = [
        verified(
            Cited(repo, folder.name),
            linked(folder),
            " is used by ",
            series([linked(use.origin) for use in users[folder]], 3),
            ".",
        )
        for folder in sorted(users, key=lambda each: -len(users[each]))
    ]
    heaviest = [use_statement(repo, x, linked(x.origin), " uses ", linked(x.target)) for x in uses]
    return [
        WikiSection("", diagram=outline(repo, uses)),
        section("Used by the most modules", foundations, _MOST_LISTED),
        section("The heaviest dependencies", heaviest, _MOST_LISTED),
        section("Modules that use each other", _mutual(repo, uses), _MOST_LISTED),
    ]


def _mutual(repo: str, uses: list[Use]) -> list[Statement]:
    """Each is told from its lighter side, which is where it would be untangled."""
    heavier: dict[tuple[Folder, Folder], Use] = {}
    found = []
    for use in uses:
        heavier[use.origin, use.target] = use
        if back := heavier.get((use.target, use.origin)):
            against = f", against {back.references:,} the other way"
            subject = (linked(use.origin), " uses ", linked(use.target))
            said = use_statement(repo, use, *subject)
            found.append(verified(said.sources[0], said.spans[:-1], against, "."))
    return found
