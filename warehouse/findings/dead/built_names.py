"""Names that code puts together, as in `getattr(self, "_on_" + event)`."""

import re
from collections import defaultdict
from collections.abc import Collection
from fnmatch import fnmatchcase

from warehouse.findings.dead.privacy import Suspect
from warehouse.graph.languages import family_of
from warehouse.store.snapshot import Snapshot

# These three are also run by DuckDB.
_HOLE = r"%(?:\(\w+\))?[sdrv]|\$?\{[^{}\n]*\}|\$\w+|\\w[*+]|\.[*+]|\*"
_TEMPLATE = (
    r"(?:[+.] *|(?i:with|fix)\( *\(?)?[rf$]?"
    rf"""["'`]\^?(?:\w|{_HOLE})+\$?["'`]"""
    r"(?: *\+| \. |\.\$|\.concat|\.join)?"
    r"|\w+ *## *\w+(?: *## *\w+)*"  # A C macro pastes tokens.
)
_REFLECTS = (
    r"(?:get|has)attr|attrgetter|methodcaller|getmembers|__dict__|__getattribute__"
    r"|\b(?:globals|locals|vars|dir|eval|exec)\(|\bthis\[|\bas any\)\[|getOwnPropertyNames"
    r"|Reflect\.|[gG]et(?:Declared)?Methods?\b|call_user_func|method_exists|#\s*define"
)
_TELLING_LETTERS = 2


class BuiltNames:
    def __init__(self, snapshot: Snapshot, repo: str) -> None:
        # Each glob, by family: those that hold anywhere, and those that hold near their file.
        self._anywhere: dict[str, set[str]] = defaultdict(set)
        self._near: dict[str, set[str]] = defaultdict(set)
        rows = snapshot.rows(
            """select path, regexp_matches(text, ?), list_distinct(regexp_extract_all(text, ?))
               from stored_files where source = ? and language is not null
                and role not in ('built', 'vendored')""",
            [_REFLECTS, _TEMPLATE, repo],
        )
        for path, reflects, templates in rows:
            for glob in (glob for each in templates for glob in _globs(each)):
                is_telling = sum(map(str.isalpha, glob)) >= _TELLING_LETTERS
                # A prefix may be kept far from the code that uses it.
                if is_telling and (reflects or re.fullmatch(r"\w+_\*", glob)):
                    self._anywhere[family_of(path)].add(glob)
                elif reflects and glob.strip("*"):
                    self._near[path].add(glob)
        imports = snapshot.rows(
            """select target_path, list(distinct path) from stored_refs
               where source = ? and target_key = '' group by all""",
            [repo],
        )
        self._importers: dict[str, list[str]] = dict(imports)

    def may_name(self, suspect: Suspect, related_paths: Collection[str]) -> bool:
        if suspect.reach in ("file", "folder"):  # Such names are gone when the program runs.
            return False
        path = suspect.symbol.path
        near = {path, *(related_paths if suspect.is_member else self._importers.get(path, ()))}
        globs = self._anywhere[family_of(path)].union(*(self._near[each] for each in near))
        return any(fnmatchcase(name, glob) for name in suspect.spellings for glob in globs)


def _globs(template: str) -> list[str]:
    """None for a whole name, which the search for mentions finds."""
    quoted = re.fullmatch(r"""(.*?)[rf$]?["'`]\^?(.*?)\$?["'`]([^"'`]*)""", template)
    if not quoted:
        parts = re.split(" *## *", template)  # Any but one of them may be a macro's parameter.
        return [f"{'*' * (n > 0)}{x}{'*' * (n < len(parts) - 1)}" for n, x in enumerate(parts)]
    before, text, after = quoted[1].lower(), re.sub(_HOLE, "*", quoted[2]), quoted[3]
    if "with" in before or "fix" in before:  # As in `name.startswith("_check")`.
        return [] if text == "_" else [f"{text}*", f"*{text}"]
    is_prefix = after or (text.endswith("_") and text.strip("_") and not text.endswith("__"))
    glob = f"{'*' * bool(before)}{text}{'*' * bool(is_prefix)}"
    return [glob] if "*" in glob else []
