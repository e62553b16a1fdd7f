"""Who owns each file, by GitHub's and GitLab's CODEOWNERS."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from pathspec import GitIgnoreSpec

from warehouse.repos.tree import Tree, TreeEntry
from warehouse.store.draft import Draft
from warehouse.text.decoding import NotTextError, decode

_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_SECTION = re.compile(r"\^?\[([^\]]+)\](?:\[\d+\])?(?:\s+(.*))?")
_WORD = re.compile(r"(?:\\.|\S)+")

_Rule = tuple[Callable[[str], bool], list[str]]


class CodeOwners:
    def __init__(self, text: str) -> None:
        self._sections: dict[str, list[_Rule]] = {}
        section, defaults = "", list[str]()
        for line in text.split("\n"):
            line = re.sub(r"(^|\s)#.*", "", line).strip()
            if heading := _SECTION.fullmatch(line):
                section, defaults = heading[1].lower(), _owners_among((heading[2] or "").split())
            elif line and not line.startswith("!"):
                pattern, *words = _WORD.findall(line)
                with suppress(ValueError):  # The hosts skip a bad line too.
                    rule = (_matcher(pattern), _owners_among(words) or defaults)
                    self._sections.setdefault(section, []).insert(0, rule)

    def of(self, path: str) -> list[str]:
        """The last matching rule counts, in each section."""
        found = (
            next((owners for matches, owners in rules if matches(path)), [])
            for rules in self._sections.values()
        )
        return list(dict.fromkeys(owner for owners in found for owner in owners))


def update_owners(draft: Draft, tree: Tree, entries: Sequence[TreeEntry]) -> None:
    """`entries` are all of the tree's: the file counts even if the globs leave it out."""
    files = {each.path: each for each in entries if each.path in _PLACES and each.kind == "file"}
    file = next((files[place] for place in _PLACES if place in files), None)
    stored = dict(draft.rows("owners", ["path", "rules_blob"]))
    wanted = {path: file.blob for (path,) in draft.rows("files", ["path"])} if file else {}
    rows = []
    if file and (new := wanted.items() - stored.items()):
        try:
            owners = CodeOwners(decode(b"".join(tree.read([file]))))
        except NotTextError:
            owners = CodeOwners("")
        rows = [(path, " ".join(owners.of(path)), blob) for path, blob in new]
    draft.replace("owners", {path for path, _ in stored.items() - wanted.items()}, rows)


def _owners_among(words: Sequence[str]) -> list[str]:
    return [word.strip(",") for word in words if "@" in word]


def _matcher(pattern: str) -> Callable[[str], bool]:
    spec = GitIgnoreSpec.from_lines([pattern])
    if pattern.endswith("/*") and "**" not in pattern:  # Unlike in git, it stops at one level.
        depth = pattern.lstrip("/").count("/")
        return lambda path: path.count("/") == depth and spec.match_file(path)
    return spec.match_file
