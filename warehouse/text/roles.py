"""What a file is for, judged from the conventions of its path and its first lines."""

import re
from typing import Literal

Role = Literal[
    "source", "test", "docs", "example", "config", "changelog", "translation", "vendored", "built"
]

_PROSE_SUFFIX = r"\.(md|mdx|markdown|rst|adoc|asciidoc|txt)"


def _folder(names: str) -> str:
    return rf"(^|/)({names})/"


def _file(names: str) -> str:
    return rf"(^|/)({names})$"


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_VENDORED = _any_of(
    _folder(r"_?vendor(ed)?|third[-_]?party|node_modules|bower_components|site-packages|\.yarn")
)
_BUILT = _any_of(
    _folder(r"dist|_build|__generated__|__snapshots__|\.next|[^/]+\.egg-info"),
    r"[.-](min|bundle)\.([cm]?js|css)$|\.([cm]?[jt]s|css)\.map$|\.(lock|lockb|snap|svg)$",
    r"(\.pb(\.gw)?\.go|_pb2(_grpc)?\.pyi?|\.pb\.(cc|h))$|[._]generated\.\w+$",
    _file(r"package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|PKG-INFO"),
)
# The first match decides, so a README among tests is a test file.
_CONVENTIONS: tuple[tuple[Role, re.Pattern[str]], ...] = (
    (
        "translation",
        _any_of(
            r"\.(po|pot|xlf|xliff|arb|strings)$",
            _folder("locales?|i18n|l10n|translations") + r".*\.(json|ya?ml|properties|ftl)$",
        ),
    ),
    (
        "test",
        _any_of(
            _folder(r"([^/]+[-_])?tests?|__tests__|__mocks__|test[-_]?data|e2e|benches"),
            _file(r"test_[^/]+|tests?\.\w+|conftest\.py"),
            r"[._-]tests?\.\w+$|[._]spec\.([cm]?[jt]sx?|rb)$",
            r"(?-i:[a-z0-9](Tests?|IT)\.(java|kt|scala|cs|php|swift))$",
        ),
    ),
    (
        "changelog",
        _any_of(
            _file(rf"(change[-_]?log|changes|history|news|release[-_]?notes)({_PROSE_SUFFIX})?"),
            _folder(r"changelogs?(\.d)?|\.changeset|releases|release[-_]?notes")
            + rf".*{_PROSE_SUFFIX}$",
        ),
    ),
    # Below src/, such a folder is part of a package's name, as in com/example/.
    ("example", _any_of(r"^((?!src/)[^/]+/)*_?(examples?|samples?|demos?)/")),
    (
        "config",
        _any_of(
            r"\.(json[c5]?|ya?ml|toml|ini|cfg|conf|properties|xml|gradle)$",
            _file(r"\.[^/]+|Dockerfile[^/]*|Makefile|CMakeLists\.txt|go\.mod"),
            _file(r"(requirements|constraints)[^/]*\.(txt|in)|requirements/[^/]+"),
        ),
    ),
    (
        "docs",
        _any_of(
            rf"{_PROSE_SUFFIX}$",
            _file(r"(?-i:README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTING|INSTALL)[^/]*"),
        ),
    ),
)

_GENERATED_BANNER = re.compile(
    r"^\s*(#|//|/?\*|<!--|--).*"
    r"(@generated\b|generated.*do not (edit|modify)|do not (edit|modify).*generated)",
    re.IGNORECASE,
)
_BANNER_LINES = 8
_BANNER_WIDTH = 200
_MINIFIED_LINE_LENGTH = 500
_MINIFIED_SIZE = 2_000


def role_of(path: str, text: str) -> Role:
    if _VENDORED.search(path):
        return "vendored"
    if _BUILT.search(path) or _says_it_is_generated(text):
        return "built"
    role: Role = next((role for role, pattern in _CONVENTIONS if pattern.search(path)), "source")
    # Prose is exempt: people do write a paragraph on one line.
    return "built" if role in ("source", "config") and _is_minified(text) else role


def _says_it_is_generated(text: str) -> bool:
    opening = text[: _BANNER_LINES * _BANNER_WIDTH].split("\n")[:_BANNER_LINES]
    return any(_GENERATED_BANNER.match(line[:_BANNER_WIDTH]) for line in opening)


def _is_minified(text: str) -> bool:
    return len(text) > max(_MINIFIED_SIZE, _MINIFIED_LINE_LENGTH * (text.count("\n") + 1))
