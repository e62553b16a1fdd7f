"""Who owns a symbol, file or folder."""

from collections import defaultdict

from warehouse.answers.answer import Answer
from warehouse.answers.exact.kind import Asked, Kind
from warehouse.answers.exact.reply import MOST_LISTED, Reply, code, prose, series
from warehouse.answers.exact.subjects import Subject, subject_of
from warehouse.answers.quoting import lines_of
from warehouse.graph.queries.graph import Graph
from warehouse.text.wording import counted

_RULE_FILES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_MOST_AUTHORS = 3
_CONSULT = "(ask|talk|ping|contact|speak|review|approve|bug|tag|reach)"
_OWNER = (
    "(owner|owners|ownership|maintainer|maintainers|codeowner|codeowners|reviewer|reviewers|expert"
    "|experts|author|authors|contact|contributors)"
)


def _owners(graph: Graph, asked: Asked) -> Answer | None:
    subject, reply = subject_of(graph, asked.names[0], folders=True), Reply(graph)
    files: dict[tuple[str, ...], list[str]] = defaultdict(list)
    rows = graph.snapshot.rows(
        f"""select owners, path from file_history
            join (select source as repo, path, size from files) using (repo, path)
            where {subject.files} order by churn desc, size desc, path"""
    )
    for owners, path in rows:
        files[tuple(owners)].append(path)
    rules = lines_of(graph.snapshot, _RULE_FILES) if any(files) else {}

    def named(owners: tuple[str, ...]) -> str:
        path = files[owners][0]
        rule = _rule(rules, subject.repo, path, owners[0]) if owners else None
        cited = reply.cite(subject.repo, *(rule or (path, 1)))
        return (series([code(owner) for owner in owners]) or "nobody") + cited

    title = subject.title + subject.cite(reply)
    if subject.symbols:
        title += f", in {reply.place(subject.repo, subject.path)},"
    if not any(files):
        reply.say(f"{title} has no owner in CODEOWNERS.")
    elif len(files) == 1:
        reply.say(f"{title} is owned by {named(next(iter(files)))}.")
    else:
        reply.say(f"Ownership of {title} is split:")
        largest = sorted(files, key=lambda owners: -len(files[owners]))[:MOST_LISTED]
        lines = [f"{named(each)}: {counted(len(files[each]), 'file')}" for each in largest]
        reply.items(lines, len(files))
    if subject.is_folder and not any(files):
        busiest = [code(path) + reply.cite(subject.repo, path, 1) for _, path in rows[:3]]
        reply.say(f"Its busiest files are {series(busiest)}.")
    reply.say(_authors(graph, subject))
    return reply.finish(subject.id)


def _rule(
    files: dict[tuple[str, str], list[str]], repo: str, path: str, owner: str
) -> tuple[str, int] | None:
    """The line that gives `path` to `owner`."""
    from pathspec import GitIgnoreSpec

    file = next((each for each in _RULE_FILES if (repo, each) in files), "")
    for number, line in reversed(list(enumerate(files.get((repo, file), []), 1))):
        pattern, *owners = line.split() or [""]
        try:
            if owner in owners and GitIgnoreSpec.from_lines([pattern]).match_file(path):
                return file, number
        except ValueError:
            continue
    return None


def _authors(graph: Graph, subject: Subject) -> str:
    rows = graph.snapshot.rows(
        f"""select author, count(distinct "commit") as made from commits where {subject.files}
            group by author order by made desc, max(committed_at) desc, author
            limit {_MOST_AUTHORS}"""
    )
    authors = [f"{prose(author)} ({counted(made, 'commit')})" for author, made in rows]
    what = "its file" if subject.symbols else "it"
    return f"Most changes to {what} are by {series(authors)}." if rows else ""


OWNERS = Kind(
    _owners,
    "(own|owns|owning|maintain|maintains|maintaining|reviews|approves|wrote|authored) (in )?X",
    f"{_OWNER} … X",
    f"X (s |have |has )?{_OWNER}",
    "X … (owned|maintained|belong|belongs)",
    "(responsible|accountable|charge|responsibility|familiar) … X",
    "(looks after|takes care of|cares for) X",
    f"(who|whom|team) … {_CONSULT} … X",
    f"(who|whom|team) (should|cani) … {_CONSULT} … X",
    "whose (is )?X",
    "who is go to … X",
    "who (knows|understands) … X",
    words="person people teams squad group best most changes change pr questions sign off primary",
)
