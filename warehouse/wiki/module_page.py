"""The page of one module."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from warehouse.text.wording import counted
from warehouse.wiki.dependencies import diagram_of, linked, use_statement
from warehouse.wiki.frameworks import (
    Model,
    Route,
    Variable,
    model_statement,
    route_statement,
    variable_statements,
)
from warehouse.wiki.model import Cited, Statement, WikiSection
from warehouse.wiki.saying import code, described, prose, section, series, verified
from warehouse.wiki.survey import Definition, File, Folder, Survey, Use, is_public

_MOST_DEFINITIONS = 10
_MOST_FILES = 12
_MOST_LISTED = 6
_MOST_DRAWN = 5  # On either side.
_MOST_CHANGES = 3

Comments = Callable[[Iterable[str]], dict[str, tuple[str, int]]]


class ModuleFile(NamedTuple):
    file: File
    users: int
    names: list[str]


class ModuleInputs(NamedTuple):
    """All that the page is made from. The files' blobs stand for their text."""

    folder: Folder
    about: tuple[str, str, int] | None
    files: list[ModuleFile]  # The most used first.
    definitions: list[Definition]
    uses: list[Use]
    used_by: list[Use]
    tests: list[tuple[str, int]]  # Files, with their references to it.
    routes: list[Route]
    models: list[Model]
    variables: list[Variable]
    owners: list[tuple[str, str]]  # Each with a file of theirs.
    changes: list[tuple[str, str, str, int, str]]  # Path, commit, author, seconds and subject.


def module_inputs(
    survey: Survey, routes: Sequence[Route], models: Sequence[Model], variables: Sequence[Variable]
) -> Iterator[ModuleInputs]:
    users: dict[str, set[str]] = defaultdict(set)
    tests: dict[Folder, Counter[str]] = defaultdict(Counter)
    for path, target, _, count, _ in survey.references:
        if path in survey.home:
            users[target].add(path)
        elif survey.files[path].role == "test":
            tests[survey.home[target]][path] += count
    public: dict[Folder, list[Definition]] = defaultdict(list)
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for each in filter(is_public, survey.definitions):
        public[survey.home[each.path]].append(each)
        names[each.path][each.name] = None
    owners, changes, home = _owners(survey), _changes(survey), survey.home.get
    for folder, paths in survey.modules.items():
        files = [ModuleFile(survey.files[x], len(users[x]), [*names[x]]) for x in paths]
        yield ModuleInputs(
            folder,
            survey.abouts.get(folder),
            sorted(files, key=_worth_reading),
            [x for x in public[folder] if x.users or x.tests or x.doc][:_MOST_DEFINITIONS],
            [each for each in survey.uses if each.origin == folder],
            [each for each in survey.uses if each.target == folder],
            tests[folder].most_common(),
            [each for each in routes if home(each.path) == folder],
            [each for each in models if home(each.path) == folder],
            [each for each in variables if home(each.path) == folder],
            list(owners[folder].items()),
            list(changes[folder].values()),
        )


def _worth_reading(each: ModuleFile) -> tuple[bool, int, str]:
    return not each.names, -(each.users + 1) * each.file.lines, each.file.path


def _owners(survey: Survey) -> dict[Folder, dict[str, str]]:
    found: dict[Folder, dict[str, str]] = defaultdict(dict)
    for path, owners in survey.rows("path, owners", "stored_owners", "order by path"):
        for owner in (owners or "").split() if path in survey.home else ():
            found[survey.home[path]].setdefault(owner, path)
    return found


def _changes(survey: Survey) -> dict[Folder, dict[str, tuple[str, str, str, int, str]]]:
    found: dict[Folder, dict[str, tuple[str, str, str, int, str]]] = defaultdict(dict)
    for row in survey.rows(
        'path, "commit", author, seconds, subject',
        'stored_commits left join stored_commit_ties using (source, "commit")',
        'order by seconds desc, earlier desc nulls last, "commit", path',
    ):
        if (folder := survey.home.get(row[0])) and len(found[folder]) < _MOST_CHANGES:
            found[folder].setdefault(row[1], row)
    return found


def definition_statement(repo: str, each: Definition) -> Statement:
    source = Cited(repo, each.path, each.line)
    counts = ((each.users, "other file"), (each.tests, "test file"))
    users = " and ".join(counted(*count) for count in counts if count[0])
    return verified(
        source,
        code(each.name, symbol=f"{repo}:{each.path}#{each.key}"),
        f" ({each.kind})" + f" is used by {users}" * bool(users) + ".",
        details=described(source, each.doc),
    )


def module_page(repo: str, given: ModuleInputs, comments: Comments) -> list[WikiSection]:
    uses = [use_statement(repo, x, linked(x.target)) for x in given.uses]
    used_by = [use_statement(repo, x, linked(x.origin)) for x in given.used_by]
    drawn = [*given.used_by[:_MOST_DRAWN], *given.uses[:_MOST_DRAWN]]
    diagram = diagram_of(repo, drawn, len(uses) + len(used_by), given.folder)
    tests = [
        verified(Cited(repo, path), code(path), f" has {counted(count, 'reference')} to it.")
        for path, count in given.tests
    ]
    return [
        section("", _opening(repo, given)),
        section("Key definitions", [definition_statement(repo, x) for x in given.definitions]),
        _files(repo, given, comments),
        WikiSection("Neighbours", diagram=diagram),
        section("Uses", uses, _MOST_LISTED),
        section("Used by", used_by, _MOST_LISTED),
        section("Routes", [route_statement(repo, x) for x in given.routes], _MOST_LISTED),
        section("Models", [model_statement(repo, x) for x in given.models], _MOST_LISTED),
        section("Environment", variable_statements(repo, given.variables), _MOST_LISTED),
        section("Tests", tests, _MOST_LISTED),
        section("Latest changes", [_change(repo, *each) for each in given.changes]),
    ]


def _opening(repo: str, given: ModuleInputs) -> list[Statement]:
    said = described(Cited(repo, *given.about[1:]), given.about[0]) if given.about else []
    lines = counted(sum(each.file.lines for each in given.files), "line")
    size = f"{counted(len(given.files), 'source file')}, with {lines}."
    said.append(verified(Cited(repo, given.folder.name), size))
    if given.owners:
        names = series([code(owner) for owner, _ in given.owners], 4)
        said.append(verified(Cited(repo, given.owners[0][1]), "CODEOWNERS names ", names, "."))
    return said


def _files(repo: str, given: ModuleInputs, comments: Comments) -> WikiSection:
    shown = [each for each in given.files if each.names or each.users][:_MOST_FILES]
    said = comments(each.file.path for each in shown)
    statements = []
    for (path, _, _, lines), _, names in shown:
        text, line = said.get(path, ("", 1))
        is_new = not given.about or given.about[1] != path
        statements.append(
            verified(
                Cited(repo, path),
                code(path.removeprefix(given.folder.name)),
                f" ({counted(lines, 'line')})" + " defines " * bool(names),
                series([*map(code, names)], 3),
                ".",
                details=described(Cited(repo, path, line), text * is_new),
            )
        )
    return WikiSection("Files", tuple(statements), left_out=len(given.files) - len(shown))


def _change(repo: str, path: str, commit: str, author: str, seconds: int, text: str) -> Statement:
    day = datetime.fromtimestamp(min(max(seconds, 0), 1 << 37), UTC)  # Git accepts any date.
    when = f" on {day:%Y-%m-%d}, by {author}: "
    return verified(Cited(repo, path), code(commit[:7]), when, prose(text))
