"""Functions with the same body, or one that differs only in local names, in any repositories."""

from collections.abc import Iterable

from warehouse.findings.duplicates.bodies import VERSION, Body, bodies_of
from warehouse.findings.duplicates.groups import RULE, duplicates_among
from warehouse.findings.model import Finding
from warehouse.graph.queries.graph import Graph

__all__ = ["RULE", "VERSION", "Body", "bodies_of", "duplicates", "duplicates_among"]


def duplicates(graph: Graph, repos: Iterable[str]) -> list[Finding]:
    return duplicates_among(graph, {repo: bodies_of(graph, repo) for repo in repos})
