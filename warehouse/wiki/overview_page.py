"""The page that a newcomer reads first."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from warehouse.answers.overview import readme_openings
from warehouse.context.running import Located, commands_for_tests, entry_points
from warehouse.graph.languages import language_of
from warehouse.text.wording import counted
from warehouse.wiki.dependencies import linked, outline
from warehouse.wiki.frameworks import Model, Route, Variable, variable_statements
from warehouse.wiki.model import Cited, Span, Statement, WikiSection
from warehouse.wiki.module_page import ModuleInputs, definition_statement
from warehouse.wiki.saying import Part, code, described, inferred, prose, section, series, verified
from warehouse.wiki.survey import Definition, Folder, Survey, Use, is_public

_MOST_MODULES = 20
_MOST_DRAWN = 9
_MOST_LISTED = 8
_MOST_INTRODUCTION = 500
_MARKUP = re.compile(r"!\[[^\]]*\]\([^)]*\)|\]\([^)]*\)|\]\[[^\]]*\]|[\[\]]|</?\w[^>]*>|\*\*|^> ?")


class ModuleLine(NamedTuple):
    folder: Folder
    about: tuple[str, str, int] | None
    files: int
    names: list[str]


class OverviewInputs(NamedTuple):
    readme: tuple[str, str, int] | None  # Its opening, path and line.
    languages: list[tuple[str, int]]  # With their source files.
    modules: list[ModuleLine]
    uses: list[Use]
    definitions: list[Definition]
    entry_points: list[Located]
    test_commands: list[Located]
    test_folders: list[tuple[str, int]]  # With their tests.
    routes: int
    models: int
    variables: Sequence[Variable]


def overview_inputs(
    survey: Survey,
    modules: Sequence[ModuleInputs],
    routes: Sequence[Route],
    models: Sequence[Model],
    variables: Sequence[Variable],
) -> OverviewInputs:
    graph, repo = survey.graph, survey.repo
    roles = {path: each.role for path, each in survey.files.items()}
    readmes = readme_openings(graph.snapshot, [repo])
    languages = Counter(each.name for each in map(language_of, sorted(survey.home)) if each)
    tests: Counter[str] = Counter()
    for path, count in survey.rows(
        "path, count(*)", "stored_symbols", "and is_test group by all order by all"
    ):
        tests[f"{path.partition('/')[0] if '/' in path else '.'}/"] += count
    return OverviewInputs(
        next(((each.quote, each.path, each.start_line) for each in readmes), None),
        languages.most_common(),
        [
            ModuleLine(x.folder, x.about, len(x.files), [*{y.name: y for y in x.definitions}][:3])
            for x in modules
        ],
        survey.uses,
        [each for each in survey.definitions if is_public(each) and each.users][:_MOST_LISTED],
        entry_points(graph, repo, roles),
        commands_for_tests(graph, repo, roles),
        tests.most_common(),
        sum(not each.is_example for each in routes),
        sum(not each.is_example for each in models),
        variables,
    )


def overview_page(repo: str, given: OverviewInputs) -> list[WikiSection]:
    entries = [
        inferred(Cited(repo, x.path, x.line), "by convention", *_entry_point(x))
        for x in given.entry_points
    ]
    return [
        section("", _opening(repo, given)),
        section("Modules", [_module(repo, each) for each in given.modules], _MOST_MODULES),
        WikiSection("How they fit", diagram=outline(repo, given.uses, _MOST_DRAWN)),
        section(
            "Key definitions", [definition_statement(repo, each) for each in given.definitions]
        ),
        section("Entry points", entries, _MOST_LISTED),
        section("Tests", _tests(repo, given)),
        section("Environment", variable_statements(repo, given.variables), _MOST_LISTED),
    ]


def _opening(repo: str, given: OverviewInputs) -> list[Statement]:
    said, root = [], Cited(repo, "./")
    if given.readme:
        quote, path, line = given.readme
        words = " ".join(_MARKUP.sub("", x) for x in quote.partition("\n\n")[0].split("\n"))
        if words.strip():
            opening = prose(words, _MOST_INTRODUCTION)
            said.append(inferred(Cited(repo, path, line), "from the README", opening))
    sizes = [Span(counted(files, f"{name} file")) for name, files in given.languages]
    modules = f", in {counted(len(given.modules), 'module')}." if sizes else "absent."
    said.append(verified(root, "Its source code is ", series(sizes, 4), modules))
    counts = (("route", given.routes), ("model", given.models))
    if links := [Span(counted(count, noun), page=f"{noun}s") for noun, count in counts if count]:
        said.append(verified(root, "It declares ", series(links, 2), "."))
    return said


def _entry_point(entry: Located) -> list[Part]:
    kind, is_declared, target = entry.detail.partition(", ")
    if is_declared:
        return [f"The {kind} ", code(entry.name), " is ", code(target), "."]
    return [code(entry.path), " runs as a program."]


def _module(repo: str, module: ModuleLine) -> Statement:
    about = module.about
    return verified(
        Cited(repo, module.folder.name),
        linked(module.folder),
        f" has {counted(module.files, 'file')}" + ", with " * bool(module.names),
        series([*map(code, module.names)], 3),
        ".",
        details=described(Cited(repo, *about[1:]), about[0]) if about else (),
    )


def _tests(repo: str, given: OverviewInputs) -> list[Statement]:
    said = [
        inferred(Cited(repo, x.path, x.line), "not tried", prose(x.name), " should run tests.")
        for x in given.test_commands
    ]
    if folders := given.test_folders:
        total = counted(sum(count for _, count in folders), "test")
        where = series([code(name) for name, _ in folders], 3)
        said.insert(0, verified(Cited(repo, folders[0][0]), f"{total}, in ", where, "."))
    return said
