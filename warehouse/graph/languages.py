"""The languages we parse. Each is data: adding one leaves the extractor alone."""

from pathlib import PurePosixPath
from typing import NamedTuple


class Language(NamedTuple):
    name: str
    grammar: str
    suffixes: tuple[str, ...]
    queries: tuple[str, ...]  # Files in queries/; the extractor sees only their capture names.


_SCRIPT = ("javascript",)
_TYPED_SCRIPT = ("javascript", "typescript")
LANGUAGES = (
    Language("python", "python", (".py", ".pyi"), ("python",)),
    Language("javascript", "javascript", (".js", ".jsx", ".mjs", ".cjs"), _SCRIPT),
    Language("typescript", "typescript", (".ts", ".mts", ".cts"), _TYPED_SCRIPT),
    Language("typescript", "tsx", (".tsx",), _TYPED_SCRIPT),
    Language("go", "go", (".go",), ("go",)),
    Language("java", "java", (".java",), ("java",)),
    Language("rust", "rust", (".rs",), ("rust",)),
)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix)
