"""How dangerous a change is, and in which files."""

from collections.abc import Collection
from math import log2
from typing import Literal

import msgspec

from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import literals

MOST_HOTSPOTS = 10
WIDE_FILES = 10


class Hotspot(msgspec.Struct, frozen=True):
    repo: str
    path: str
    score: float
    fan_in: int  # Other files, tests apart, that use it.
    churn: int  # Commits in the year up to the indexed one.
    test_files: int  # That use it directly.
    owners: list[str]
    last_author: str | None


class Risk(msgspec.Struct, frozen=True):
    level: Literal["low", "medium", "high"]
    reasons: list[str]


def risk_of(files: int, possible_files: int, routes: int, tests: int) -> Risk:
    concerns = {
        f"it reaches {files} files": files >= WIDE_FILES,
        f"it may reach {possible_files} files": files < WIDE_FILES <= possible_files,
        f"it reaches {routes} HTTP route{'s' * (routes > 1)}": routes > 0,
        "no test is known to reach it": files > 0 and tests == 0,
    }
    reasons = [reason for reason, holds in concerns.items() if holds]
    return Risk("high" if len(reasons) > 1 else "medium" if reasons else "low", reasons)


def hotspots(graph: Graph, files: Collection[tuple[str, ...]]) -> list[Hotspot]:
    if not files:
        return []
    paths = literals({path for _, path in files})
    repos = {repo for repo, _ in files}
    rows = graph.snapshot.narrowed(repos | graph.edges.users_of(repos)).rows(
        f"""with users as (
                select e.target_repo as repo, e.target_path as path,
                       count(*) filter (f.role <> 'test') as fan_in,
                       count(*) filter (f.role = 'test') as test_files
                from (select distinct repo, path, target_repo, target_path from direct_edges
                      where doubt is null and target_path in ({paths})
                        and (repo <> target_repo or path <> target_path)) e
                join stored_files f on (f.source, f.path) = (e.repo, e.path)
                group by all)
            select repo, path, coalesce(fan_in, 0), churn, coalesce(test_files, 0), owners,
                   last_author
            from file_history left join users using (repo, path) where path in ({paths})"""
    )
    found = [
        Hotspot(repo, path, _score(fan_in, churn, tests), fan_in, churn, tests, owners, author)
        for repo, path, fan_in, churn, tests, owners, author in rows
        if (repo, path) in files
    ]
    return sorted(found, key=lambda each: (-each.score, each.repo, each.path))[:MOST_HOTSPOTS]


def _score(fan_in: int, churn: int, test_files: int) -> float:
    return round(log2(2 + fan_in) * log2(2 + churn) * (1 if test_files else 2), 1)
