"""Writes an answer whose sources are builds, and finds the builds to write about."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from warehouse.answers.answer import Answer, Citation
from warehouse.answers.exact.periods import Period
from warehouse.answers.exact.reply import code, prose, series
from warehouse.answers.quoting import quotable
from warehouse.builds.history import tested_builds
from warehouse.builds.listing import StoredBuild, build_sources_by_repo
from warehouse.builds.names import Names
from warehouse.store.snapshot import Snapshot, literals
from warehouse.text.wording import counted

BUILDS_FOR_FLAKES = 200
MOST_PROJECTS = 5  # In one answer. The others are named in a note.
EXTENSION = r"\.(py|go|java|kt|[cm]?[jt]sx?)"
_MOST_QUOTED = 200
_SUBJECT_MARK = "#test="

NO_BUILDS = Answer(
    False,
    "I have no builds to answer that from. Add them with `lorehouse add buildkite`,"
    " `lorehouse add github` or `lorehouse record`.",
    [],
    [],
    "records",
)


class Project(NamedTuple):
    """A repository, and the sources that hold its builds."""

    repo: str  # "" for builds that are about no known repository.
    sources: list[str]
    snapshot: Snapshot  # Of these alone, so that a query opens no other repository's files.
    names: Names

    def tested(self, most: int, period: Period | None) -> list[StoredBuild]:
        bounds = ((">=", period.start), ("<", period.end)) if period else ()
        within = [f"created {sign} {at.timestamp()}" for sign, at in bounds if at]
        return tested_builds(self.snapshot, self.sources, most, " and ".join(within) or "true")

    def subject(self, test: str) -> str:
        """Its file is a subject that other kinds of question understand too."""
        path, _, inner = test.partition("::")
        return f"{self.repo}:{path}{_SUBJECT_MARK}{inner}"


def projects(snapshot: Snapshot) -> list[Project]:
    """If there are too many for one answer, those with the latest news come first."""
    found, by_repo = [], build_sources_by_repo(snapshot)
    for repo in (*snapshot.workspace.settings().repos, None):
        if sources := by_repo.get(repo):
            own = snapshot.narrowed([repo or "", *sources]) if len(by_repo) > 1 else snapshot
            found.append(Project(repo or "", sources, own, Names(own, repo or "")))
    if len(found) > MOST_PROJECTS:
        synced = {name: each.synced_at for name, each in snapshot.manifests.items()}
        found.sort(key=lambda each: max(map(synced.__getitem__, each.sources)), reverse=True)
    return found


def among(known: Sequence[Project], sources: Collection[str]) -> list[Project]:
    return [each for each in known if any(name in sources for name in each.sources)]


def having_tests(snapshot: Snapshot, known: Sequence[Project], *texts: str) -> list[Project]:
    """Those that may have a test whose id holds these. One query, and it reads no results."""
    words = re.findall(r"[^\W_]+", re.sub(rf"{EXTENSION}\b", " ", " ".join(texts)).lower())
    if len(known) <= MOST_PROJECTS or not words:
        return list(known)
    holds = " and ".join(f"contains(lower(concat(test, id)), {literals([x])})" for x in words)
    rows = snapshot.rows(f"select distinct source from stored_test_ids where {holds}")
    unlisted = (name for name, x in snapshot.manifests.items() if not x.row_count("test_ids"))
    return among(known, {*(source for (source,) in rows), *unlisted})


def left_out_notes(others: Sequence[Project]) -> list[str]:
    if not others:
        return []
    return [f"This leaves out the builds of {repos_of(others)}: ask about one, as with `--repo`"]


def repos_of(some: Sequence[Project]) -> str:
    return series([code(each.repo or each.sources[0]) for each in some])


def recalled_test(subject: str) -> str:
    """The test id of an earlier answer's subject, which may also be a symbol or a file."""
    place, _, key = subject.partition("#")
    is_ours = _SUBJECT_MARK in subject
    inner = subject.partition(_SUBJECT_MARK)[2] if is_ours else key.replace(".", "::")
    return "::".join(filter(None, (place.partition(":")[2], inner)))


class Account:
    def __init__(self) -> None:
        self._blocks: list[str] = []
        self._sources: dict[Citation, int] = {}
        self.subject: str | None = None

    def say(self, *sentences: str) -> None:
        self._blocks.append(" ".join(filter(None, sentences)))

    def items(self, items: Sequence[str], total: int = 0) -> None:
        more = [f"and {total - len(items):,} more"] if total > len(items) else []
        self._blocks[-1] += "".join(f"\n- {item}" for item in (*items, *more))

    def cite(self, build: StoredBuild) -> str:
        return self.cite_part(build, "", build.state, build.url)

    def cite_part(
        self, build: StoredBuild, part: str, text: str, url: str | None, lines: Sequence[int] = (1,)
    ) -> str:
        """A mark with its leading space. `part` is a log or a report, and `text` is from it."""
        path = "/".join(filter(None, (build.title, part)))
        quote = quotable(text.split("\n"), _MOST_QUOTED * len(lines))
        cited = Citation(
            *(build.source, path, lines[0], lines[-1], build.pipeline, quote),
            *(url or build.url, build.commit, build.created_at),
            kind="build",
        )
        return f" [{self._sources.setdefault(cited, len(self._sources) + 1)}]"

    def finish(self, notes: Sequence[str] = ()) -> Answer:
        text, sources = "\n\n".join(self._blocks), list(self._sources)
        return Answer(bool(sources), text, sources, list(notes), "records", self.subject)


def quoted(text: str) -> str:
    """One line of someone else's text."""
    line = prose(text)
    return code(line if len(line) <= _MOST_QUOTED else f"{line[:_MOST_QUOTED]}…")


def span_of(builds: Sequence[StoredBuild], period: Period | None) -> str:
    if period and period.start:
        return f"{counted(len(builds), 'build')} {period}"
    return f"the last {len(builds):,} builds" if len(builds) > 1 else "the only build"


def duration(seconds: float) -> str:
    if seconds >= 120:
        return f"{seconds / 60:.1f} min"
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"


def unread_notes(builds: Sequence[StoredBuild]) -> list[str]:
    count = sum(each.format in ("junit", "unknown") for x in builds for each in x.unreadable)
    note = f"{counted(count, 'report')} could not be read: `lorehouse status` says why"
    return [note] if count else []


def no_results(period: Period | None) -> Answer:
    when = f" {period}" if period and period.start else ""
    advice = "Have the jobs keep their JUnit XML as an artifact, or give it to `lorehouse record`."
    return Answer(False, f"No build{when} has test results. {advice}", [], [], "records")
