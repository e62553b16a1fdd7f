"""Scores `context` on a repository's own commits, beside `search` cut to the same budget.

The task is a commit's subject, the repository is indexed at its parent, and the truth is the
source files that it modified and the lines that it touched in them.
"""

import argparse
import re
import tempfile
from collections import Counter
from pathlib import Path

from connectors.git.repository import Repository
from lorehouse.context import gather_context
from lorehouse.memory.place import Place
from lorehouse.searching import find_passages
from warehouse.graph.languages import language_of
from warehouse.language_model import tokens_in
from warehouse.repos.inputs import Revision
from warehouse.repos.steps import publish_graph, stage_files
from warehouse.search.index import update_index
from warehouse.store.source import SourceStore
from warehouse.text.roles import role_of
from warehouse.workspace import Workspace

MOST_FILES = 5


def touched_lines(repository, commit):
    """By path, the lines of the parent at which each hunk begins."""
    diff = repository.read("diff", "--unified=0", "--diff-filter=M", f"{commit}^", commit)
    found, path = {}, ""
    for name, line in re.findall(r"^--- a/(.*)|^@@ -(\d+)", diff.decode(errors="replace"), re.M):
        path = name or path
        if line and language_of(path) and role_of(path, "") == "source":
            found.setdefault(path, []).append(int(line))
    return found


def index(workspace, repository, commit):
    store = SourceStore(workspace, "repo")
    with store.lock():
        settings = workspace.settings().source("repo")
        stage_files(store, settings, Revision("main", commit), repository.tree(commit))
        publish_graph(store)
    update_index(workspace, "repo")


def by_search(workspace, task, budget):
    for passage in find_passages(workspace, task, ["repo"], 60).passages:
        hit = passage.ranked
        cost = tokens_in(f"{hit.file.path}:{hit.chunk.start_line}\n{hit.text}\n")
        if cost <= budget:
            budget -= cost
            yield hit.file.path, hit.chunk.start_line, hit.chunk.end_line


def by_context(workspace, task, budget):
    """A signature names its file, but shows none of its lines."""
    for item in gather_context(Place(workspace, "repo"), task, budget=budget).items:
        yield (item.path, *((item.start_line, item.end_line) if item.form == "code" else (0, -1)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--until", default="HEAD")
    parser.add_argument("--commits", type=int, default=40)
    options = parser.parse_args()
    repository, cases = Repository(options.repository), []
    log = repository.read("log", "--min-parents=1", "--no-merges", "--format=%H %s", options.until)
    for line in log.decode(errors="replace").splitlines():
        commit, _, subject = line.partition(" ")
        if 0 < len(truth := touched_lines(repository, commit)) <= MOST_FILES:
            cases.append((commit, subject, truth))
        if len(cases) == options.commits:
            break
    files, hunks = Counter(), Counter()
    with tempfile.TemporaryDirectory() as home:
        workspace = Workspace(Path(home))
        with workspace.editing_settings() as document:
            location = str(options.repository.resolve())
            document["sources"] = {"repo": {"kind": "repo", "location": location}}
        for commit, task, truth in reversed(cases):
            index(workspace, repository, repository.resolve(f"{commit}^"))
            places = [(path, line) for path, lines in truth.items() for line in lines]
            for budget in (1000, 4000):
                for way in (by_search, by_context):
                    shown = list(way(workspace, task, budget))
                    files[budget, way] += len(truth.keys() & {x[0] for x in shown}) / len(truth)
                    hunks[budget, way] += sum(
                        any(path == x[0] and x[1] <= line <= x[2] for x in shown)
                        for path, line in places
                    ) / len(places)
    for budget, way in files:
        named, seen = (each[budget, way] / len(cases) for each in (files, hunks))
        print(f"{len(cases)} commits, {budget} tokens, {way.__name__}: ", end="")
        print(f"{named:.0%} of files named, {seen:.0%} of hunks shown")


if __name__ == "__main__":
    main()
