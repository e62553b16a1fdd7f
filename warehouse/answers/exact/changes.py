"""What changed in X, or anywhere, in some period."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from warehouse.answers.answer import Answer
from warehouse.answers.exact.kind import Asked, Kind
from warehouse.answers.exact.periods import Period
from warehouse.answers.exact.reply import MOST_LISTED, Reply, prose, series
from warehouse.answers.exact.subjects import Subject, subject_of
from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import literals
from warehouse.text.wording import counted

_CHANGED = (
    "(changed|change|changing|modified|modify|edited|touch|touched|touching|edit|update|updated|altered|committed"
    "|merged|landed|shipped|pushed|happened|happening|worked|working|different)"
)
_CHANGES = "(changes|commits|commit|history|updates|edits|modifications|activity|churn)"


class _Commit(NamedTuple):
    repo: str
    id: str
    author: str
    seconds: float
    subject: str
    paths: list[str]


def _changes(graph: Graph, asked: Asked) -> Answer | None:
    if any(re.fullmatch(r"v?\d[\d.]*", name.text) for name in asked.names):
        return None  # What a release changed is in its notes.
    subject = subject_of(graph, asked.names[0], folders=True) if asked.names else None
    period, reply = asked.period or Period(None), Reply(graph)
    commits = _commits(graph, subject)
    if not commits:
        return None
    title = subject.title + subject.cite(reply) if subject else series(graph.repos)
    if subject and subject.symbols:
        title = f"{reply.place(subject.repo, subject.path)}, which holds {title},"
    start = period.start.timestamp() if period.start else float("-inf")
    end = period.end.timestamp() if period.end else float("inf")
    within = [each for each in commits if start <= each.seconds < end]
    shown = within[:MOST_LISTED] or commits[:1]
    if not period.start:
        reply.say(f"{title} last changed on {_day(commits[0].seconds)}. The newest commits:")
    elif within:
        authors = series(list(dict.fromkeys(prose(each.author) for each in within)), most=3)
        reply.say(f"{title} changed in {counted(len(within), 'commit')} {period}, by {authors}:")
    else:
        reply.say(f"I found no commit to {title.rstrip(',')} {period}. The latest is:")
    reply.items([_line(reply, subject, each) for each in shown], len(within))
    if subject and subject.symbols:
        reply.say("History is kept by file, so a commit may have changed another part of it.")
    notes = _reach_of_history(graph, subject, start) if period.start else []
    return reply.finish(subject.id if subject else None, notes)


def _commits(graph: Graph, subject: Subject | None) -> list[_Commit]:
    rows = graph.snapshot.rows(
        f"""select repo, "commit", author, epoch(committed_at) as seconds, subject,
                   list(path order by path)
            from commits
            left join (select source as repo, "commit", earlier from stored_commit_ties)
                using (repo, "commit")
            where {subject.files if subject else "true"}
            group by repo, "commit", author, seconds, subject, earlier
            order by seconds desc, earlier desc nulls last, "commit" """
    )
    return [_Commit(*row) for row in rows]


def _line(reply: Reply, subject: Subject | None, commit: _Commit) -> str:
    line = f"{_day(commit.seconds)}, {prose(commit.author)}: {prose(commit.subject)}"
    if subject and not subject.is_folder:
        return f"{line} (`{commit.id[:8]}`){subject.cite(reply)}"
    first, *others = commit.paths
    more = f" and {counted(len(others), 'more file')}" if others else ""
    place = reply.place(commit.repo, first) + reply.cite(commit.repo, first, 1)
    return f"{line} (`{commit.id[:8]}`), in {place}{more}"


def _reach_of_history(graph: Graph, subject: Subject | None, start: float) -> list[str]:
    from warehouse.repos.history import MOST_COMMITS

    rows = graph.snapshot.rows(
        f"""select source, min(seconds) from stored_commits
            where source in ({literals([subject.repo] if subject else graph.repos)})
            group by source having count(distinct "commit") >= {MOST_COMMITS} order by source"""
    )
    return [
        f"the history of {repo} is kept from {_day(oldest)} only, so the count is a lower bound"
        for repo, oldest in rows
        if oldest > start
    ]


def _day(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d}"


CHANGES = Kind(
    _changes,
    f"(what|who|which|anything|anyone|anybody|someone|something) … {_CHANGED} … X",
    f"((how|when) )?(has|have|did|was|were|is) X … {_CHANGED}",
    f"when … {_CHANGED} X",
    f"(last time|when) X … {_CHANGED}",
    f"(when … )?{_CHANGES} … X",
    "^which does X change$",
    "(git log|log (of|for)) … X",
    f"X (s )?(recent |latest |git |change )?{_CHANGES}",
    "(what|anything) (is |is been |has been )?(new|going on) (in|with|to|on) X",
    "(what|which) (went|has gone) into X",
    f"(what|who|which|anything) … {_CHANGED}$",
    f"(recent|latest|new|newest|which|what) (are )?{_CHANGES}( (were|was|are) (made|there))?$",
    f"^(about |and )?{_CHANGES}$",
    "what is new$",
    words="last most made git summarize summarise summary far",
    dated=True,
)
