"""The leads of a changed file that is not code."""

import posixpath
import re
from collections.abc import Iterator

from warehouse.graph.languages import language_of
from warehouse.selection.code import Code, folders_of
from warehouse.selection.languages import all_rules, rules_for
from warehouse.selection.leads import Everything, FileChange, Lead, Runs, Tests
from warehouse.text.roles import role_of

_BUILD_FILES = re.compile(
    r"""(^|/)(
        \.github/(workflows|actions)/.+ | \.(buildkite|circleci|ci)/.+ | \.gitlab-ci\.yml
      | \.travis\.yml | azure-pipelines\.yml | Jenkinsfile | (GNUm|M)akefile | [Jj]ustfile
      | (Docker|Container)file[^/]* | (docker-)?compose[^/]*\.ya?ml | CMakeLists\.txt
      | (BUILD|WORKSPACE|MODULE)(\.bazel)? | \.git(modules|attributes) | \.tool-versions
      | \.env(\.[^/]+)? | [^/]+\.lockb?
    )$""",
    re.VERBOSE,
)
_INERT = re.compile(
    r"""(^|/)(
        \.(gitignore|editorconfig|mailmap|git-blame-ignore-revs) | CODEOWNERS | CITATION\.cff
      | \.(pre-commit-config|readthedocs)\.ya?ml | \.(github|vscode|idea)/.+ | __pycache__/.+
    )$""",
    re.VERBOSE,
)
_DOCS_FOLDER = re.compile(r"(docs?|documentation)/")
_COMMENT = ("#", "//", "/*", "*")


def is_build_file(path: str) -> bool:
    return bool(_BUILD_FILES.search(path))


def data_leads(code: Code, change: FileChange) -> Iterator[Lead]:
    path = change.path
    is_prose = _is_prose(code, path)
    readers = list(_readers(code, path, is_prose))
    yield from readers
    yield from (lead for rules in all_rules() for lead in rules.tests_in_data(code, change))
    if known := [lead for rules in all_rules() for lead in rules.data_users(code, path)]:
        yield from known
        return
    if is_prose or _INERT.search(path) or not (change.is_tracked or role_of(path, "") == "test"):
        return
    if role_of(path, "") == "test":
        # Runners and their plug-ins find snapshots and fixtures by a test's own name.
        yield from () if readers else _tests_beside(code, path)
    elif not any(code.roles.get(lead.path) != "test" for lead in readers):
        yield Everything(f"{path} changed, and no source file names it")


def _is_prose(code: Code, path: str) -> bool:
    """Text among source files may be a template or a prompt."""
    if _DOCS_FOLDER.match(path):
        return True
    name = posixpath.basename(path)
    is_for_people = "/" not in path or name.partition(".")[0].isupper()
    role = role_of(name if is_for_people else path, "")
    if role == "docs" and not is_for_people:
        return not any(map(language_of, code.files_below(path.partition("/")[0])))
    return role in ("docs", "changelog")


def _readers(code: Code, path: str, is_prose: bool) -> Iterator[Runs]:
    """The lines that name the file, a folder of data that holds it, or data that names it."""
    pending, seen = [path], {path}
    while pending:
        names = {name: each for each in pending for name in _names_of(code, each)}
        pending = []
        quoted = re.compile(rf"""["'`/ ]({"|".join(map(re.escape, names))})["'`/\s]""")
        for reader, text in code.containing(names).items():
            for line, name in _naming_lines(text, quoted):
                is_exact = name == posixpath.basename(names[name])
                if language_of(reader):
                    if is_exact or not is_prose or code.roles[reader] == "test":
                        yield Runs(reader, line, line, f"names {names[name]}")
                elif is_exact and reader not in seen and not is_prose:
                    seen.add(reader)
                    pending += [] if _is_prose(code, reader) else [reader]


def _naming_lines(text: str, quoted: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        for found in quoted.finditer(f"{line}\n"):
            is_loose = found[0][0] == " " or found[0][-1].isspace()
            is_comment = line.lstrip().startswith(_COMMENT) and "go:embed" not in line
            if not is_comment and ("." in found[1] or not is_loose) and found[0][0] != "`":
                yield number, found[1]


def _names_of(code: Code, path: str) -> Iterator[str]:
    name = posixpath.basename(path)
    yield name
    stem, suffix = posixpath.splitext(name)
    if suffix:
        yield from (stem, f"*{suffix}")
    for folder in folders_of(path)[:-1]:
        beside = (x for x in code.files_below(folder) if posixpath.dirname(x) == folder)
        if any(map(rules_for, beside)) and not _DOCS_FOLDER.match(path):
            return
        yield posixpath.basename(folder)


def _tests_beside(code: Code, path: str) -> Iterator[Lead]:
    for folder in folders_of(path):
        below = [(each, rules_for(each)) for each in code.files_below(folder)]
        if tests := [each for each, rules in below if rules and rules.is_test_file(code, each)]:
            yield from (Tests(each, f"is beside {path}, which changed") for each in tests)
            return
    yield Everything(f"{path} changed, and no code names it")
