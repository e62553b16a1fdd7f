"""What each language calls private, and the ways it has of using a name unseen.

A language's queries capture each @definition that may be private, with its @name. A @constant
counts only if making its value runs no code. The other fields are regular expressions.
"""

from dataclasses import dataclass, replace
from typing import Literal

from warehouse.graph.languages import language_of

Reach = Literal["file", "folder", "repository", "everywhere"]
NEVER = r"(?!)"


@dataclass(frozen=True, slots=True)
class Conventions:
    queries: tuple[str, ...]
    private_because: str
    reach: Reach  # From where a private name can be used, if need be by reflection.
    member_reach: Reach | None = None  # If it differs for the members of a class.
    names: str = r".+"  # Matches the whole of a name that may be reported.
    hooks: str = NEVER  # In the signature of what the language or a common library calls itself.
    marks: str = NEVER  # Before the name or on the lines above: it is registered, or not private.
    open_files: str = NEVER  # In a file whose names may all be used unseen.
    declaration_files: str = NEVER  # In the path of a file that describes code kept elsewhere.
    # Finds the bases in a class's signature, where a library's class can call private methods.
    bases: str = NEVER
    plain_bases: frozenset[str] = frozenset()  # Those that call none.
    mangles: bool = False  # `__x` in the class C is `_C__x` outside it.


_PYTHON = Conventions(
    ("python.scm",),
    "its name starts with an underscore",
    "everywhere",
    names=r"_+[^\W_](\w*[^\W_])?",  # Neither `__len__` nor `_repr_html_`.
    hooks=r"def _(asdict|replace|make|fields|(sa|ipython|pytest|jupyter|repr)_\w+)\(",
    declaration_files=r"\.pyi$",
    bases=r"^class \w+(?:\[.*?\])? ?\((.*)",
    plain_bases=frozenset({"object", "ABC", "ABCMeta", "Generic", "Exception"}),
    mangles=True,
)
_JAVASCRIPT = Conventions(
    ("script.scm",),
    "it is not exported, or is a private member",
    "file",
    member_reach="repository",  # Templates and casts get past `private`.
    hooks=r"\b(constructor|toJSON|toString|valueOf|then|ng[A-Z]\w+|\w+Callback)\(",
    marks=r"@\w",
    # Without imports or exports it is a script, whose names are global.
    open_files=r"(?ms)\beval\(|\A(?!.*(^import\b|^export\b|\brequire\(|\bmodule\.exports\b))",
    declaration_files=r"\.d\.[cm]?ts$",
    bases=r"\b(?:extends|implements) (.*)",
)
_TYPESCRIPT = replace(_JAVASCRIPT, queries=("script.scm", "typescript.scm"))
_C = Conventions(
    ("c.scm",),
    "it is static",
    "repository",  # A macro or an including file can name it.
    marks=r"__|\[\[|\b[A-Z_]*(UNUSED|USED|ATTR)",
    declaration_files=r"\.h(h|pp|xx)?$",
)
_BY_GRAMMAR = {
    "python": _PYTHON,
    "javascript": _JAVASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "c": _C,
    "cpp": replace(_C, hooks=r"\b(swap|begin|end|get|hash_value|PrintTo|to_json|from_json)\("),
    "go": Conventions(
        ("go.scm",),
        "its name starts with a lower-case letter",
        "folder",
        names=r"(?!(init|main)$)[a-z]\w*",
        marks=r"//(go:|export )",
        declaration_files=r"(^|/)[_.][^/]*$",  # Never compiled, so a generator's input.
    ),
    "java": Conventions(
        ("java.scm",),
        "it is declared private",
        "repository",
        hooks=r"\b((read|write)(Object(NoData)?|Resolve|Replace)|finalize)\("
        r"|\b(get|is)[A-Z]\w*\(\)|\bvoid set[A-Z]\w*\([^,]*\)",  # Mappers use private accessors.
        marks=r"@\w",
    ),
    "kotlin": Conventions(
        ("kotlin.scm",),
        "it is declared private",
        "repository",
        hooks=r"\b(main|(read|write)(Object(NoData)?|Resolve|Replace)|finalize)\(",
        marks=r"@\w|\b(operator|override|external|actual|expect)\b",
    ),
    "csharp": Conventions(
        ("csharp.scm",),
        "it is declared private",
        "repository",
        hooks=r"\b(Main|PrintMembers|Deconstruct|(ShouldSerialize|Reset|Page_|Application_)\w+)\(",
        marks=r"(?m)^\s*\[|\b(protected|partial|override|virtual)\b",
        bases=r"^[^:]*:(.*)",
    ),
    "php": Conventions(
        ("php.scm",),
        "it is declared private",
        "repository",
        names=r"(?!__)\w+",
        marks=r"#\[|@[A-Z]",
        open_files=r"(->|::)\{?\$[\w>-]+\}?\(|\[\$this, *\$",
    ),
    "rust": Conventions(
        ("rust.scm",),
        "it is not `pub`",
        "repository",
        names=r"(?!main$)[a-z]\w*",  # A leading underscore says that it is meant to be unused.
        marks=r"\b(pub|extern)\b|#\[(?!inline|cold|must_use)",
        open_files=r"\b(paste|concat_idents)!|#!\[allow\([^)]*(dead_code|unused)",
    ),
}


def conventions_of(path: str) -> Conventions | None:
    language = language_of(path)
    return _BY_GRAMMAR.get(language.grammar) if language else None
