"""How a repository's programs and tests are started, as its own files say."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import literals

# A file at the root, what it must hold, and the command that this suggests.
_TEST_COMMANDS = (
    ("Makefile", r"^test\s*:", "make test"),
    ("justfile", r"^test\b.*:", "just test"),
    ("package.json", r'"test"\s*:(?!.*no test specified)', "npm test"),
    ("pyproject.toml", r"^\[tool\.pytest", "pytest"),
    ("pytest.ini", r"^\[pytest\]", "pytest"),
    ("setup.cfg", r"^\[tool:pytest\]", "pytest"),
    ("tox.ini", r"^\[tox\]", "tox"),
    ("manage.py", r"execute_from_command_line", "python manage.py test"),
    ("go.mod", r"^module ", "go test ./..."),
    ("Cargo.toml", r"^\[(package|workspace)\]", "cargo test"),
    ("pom.xml", r"<project", "mvn test"),
    ("build.gradle", r"\S", "gradle test"),
    ("build.gradle.kts", r"\S", "gradle test"),
    (".rspec", r"\S", "bundle exec rspec"),
    ("phpunit.xml.dist", r"<phpunit", "phpunit"),
)
_PACKAGE_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}
_DECLARED_ENTRIES = (
    ("pyproject.toml", ("project", "scripts"), "command"),
    ("pyproject.toml", ("tool", "poetry", "scripts"), "command"),
    ("package.json", ("bin",), "command"),
    ("package.json", ("scripts", "start"), "script"),
    ("package.json", ("main",), "package entry"),
)


class Located(msgspec.Struct, frozen=True):
    name: str
    detail: str
    path: str
    line: int


def commands_for_tests(graph: Graph, repo: str, roles: Mapping[str, str]) -> list[Located]:
    texts = _texts(graph, repo, [path for path, _, _ in _TEST_COMMANDS])
    manager = next((name for lock, name in _PACKAGE_MANAGERS.items() if lock in roles), "npm")
    found: dict[str, Located] = {}
    for path, pattern, command in _TEST_COMMANDS:
        if line := _line_of(pattern, texts.get(path, "")):
            found.setdefault(
                command, Located(f"`{command.replace('npm', manager)}`", "", path, line)
            )
    return list(found.values())


def entry_points(graph: Graph, repo: str, roles: Mapping[str, str]) -> list[Located]:
    rows = graph.snapshot.rows(
        r"""select qualified_name, 'function', path, line from stored_symbols
            where source = $1 and name in ('main', 'Main') and kind in ('function', 'method')
            union all
            select string_split(path, '/')[-1], 'runs as a program', path, 1 from stored_files
            where source = $1 and role = 'source' and (ends_with('/' || path, '/__main__.py')
                  or regexp_matches(text, '(?m)^if __name__ == .__main__.:'))
            order by 3, 2""",
        [repo],
    )
    mains: dict[str, Located] = {}
    for name, what, path, line in rows:
        if roles[path] == "source":
            mains.setdefault(path, Located(name, what, path, line))
    return [*_declared(graph, repo), *mains.values()]


def _declared(graph: Graph, repo: str) -> Iterator[Located]:
    texts = _texts(graph, repo, [path for path, _, _ in _DECLARED_ENTRIES])
    for path, keys, what in _DECLARED_ENTRIES:
        text = texts.get(path, "")
        try:
            value: Any = json.loads(text) if path.endswith(".json") else tomllib.loads(text)
        except (ValueError, RecursionError):
            continue
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        for name, target in (value if isinstance(value, dict) else {keys[-1]: value}).items():
            if isinstance(target, str):
                line = _line_of(rf"{re.escape(name)}\W+{re.escape(target.lstrip('./'))}", text)
                yield Located(name, f"{what}, {target[:100]}", path, line or 1)


def _texts(graph: Graph, repo: str, paths: list[str]) -> dict[str, str]:
    sql = f"select path, text from stored_files where source = ? and path in ({literals(paths)})"
    return dict(graph.snapshot.rows(sql, [repo]))


def _line_of(pattern: str, text: str) -> int:
    found = re.search(pattern, text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else 0
