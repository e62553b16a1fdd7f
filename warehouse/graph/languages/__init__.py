"""The languages we parse. Each brings a lowering and rules; the rest of the graph knows none."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, cast

if TYPE_CHECKING:
    from warehouse.graph.linking.rules import Rules


class Language(NamedTuple):
    name: str
    family: str  # Languages that can import each other share one.
    grammar: str
    suffixes: tuple[str, ...]
    module: str  # Below this package; it has a `RULES`. Imported on first use.

    def rules(self) -> "Rules":
        return _rules(self.module)


LANGUAGES = (
    Language("python", "python", "python", (".py", ".pyi"), "python.rules"),
    Language("javascript", "script", "javascript", (".js", ".jsx", ".mjs", ".cjs"), "script.rules"),
    Language("typescript", "script", "typescript", (".ts", ".mts", ".cts"), "script.rules"),
    Language("typescript", "script", "tsx", (".tsx",), "script.rules"),
    Language("go", "go", "go", (".go",), "go.rules"),
    Language("java", "java", "java", (".java",), "java.rules"),
    Language("prisma", "prisma", "prisma", (".prisma",), "prisma.rules"),
    Language("rust", "rust", "rust", (".rs",), "tagged.rust"),
    Language("c", "c", "c", (".c",), "tagged.c"),
    # A header may be in either language, and the larger grammar reads both.
    Language("cpp", "c", "cpp", (".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"), "tagged.cpp"),
    Language("csharp", "csharp", "csharp", (".cs",), "tagged.csharp"),
    Language("ruby", "ruby", "ruby", (".rb", ".rake"), "tagged.ruby"),
    Language("kotlin", "kotlin", "kotlin", (".kt", ".kts"), "tagged.kotlin"),
    Language("php", "php", "php", (".php",), "tagged.php"),
)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :])


def family_of(path: str) -> str:
    language = language_of(path)
    return language.family if language else ""


@cache
def _rules(module: str) -> "Rules":
    return cast("Rules", import_module(f"{__name__}.{module}").RULES)
