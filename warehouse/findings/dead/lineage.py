"""The classes that share instances with a class, and whether a library is among them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from warehouse.findings.dead.conventions import conventions_of
from warehouse.findings.dead.privacy import Suspect
from warehouse.graph.facts import CLASS_KINDS
from warehouse.graph.syntax import MOST_SIGNATURE_BYTES
from warehouse.store.snapshot import Snapshot, literals

Class = tuple[str, str]  # Its path and key.
_TYPE_ARGUMENTS = re.compile(r"\[[^\[\]]*\]|<[^<>]*>")
_BASE = re.compile(r"(?!(?:extends|implements|metaclass|where)\b)\b\w+\b(?!\.)")


class Lineage:
    def __init__(self, snapshot: Snapshot, repo: str) -> None:
        self._bases: dict[Class, set[Class]] = defaultdict(set)
        self._heirs: dict[Class, set[Class]] = defaultdict(set)
        self._known_names: dict[Class, set[str]] = defaultdict(set)
        classes = snapshot.rows(
            f"""select path, key, signature from stored_symbols
                where source = ? and kind in ({literals(CLASS_KINDS)})""",
            [repo],
        )
        self._signatures: dict[Class, str] = {(path, key): text for path, key, text in classes}
        inherited = snapshot.rows(
            """select path, owner, name, target_path, target_key from stored_refs
               where source = ? and kind = 'inherit' and target_path is not null""",
            [repo],
        )
        for path, key, name, *target in inherited:
            if (base := (target[0], target[1])) in self._signatures:
                self._bases[path, key].add(base)
                self._heirs[base].add((path, key))
                self._known_names[path, key].add(name)

    def relatives(self, suspect: Suspect) -> set[Class]:
        """Of a member's class: its heirs, and all that it or they inherit from."""
        if not suspect.is_member:
            return set()
        own = (suspect.symbol.path, suspect.symbol.parent)
        return _closure(_closure([own], self._heirs), self._bases)

    def may_be_hook(self, suspect: Suspect) -> bool:
        """Whether code that we cannot see may call it, or a base may keep a list of its heirs."""
        own = (suspect.symbol.path, suspect.symbol.key)
        if own in self._signatures:
            return bool(self._bases.get(own)) or self._has_unseen_base(own)
        is_sealed = suspect.symbol.name.startswith("#") or len(suspect.spellings) > 1
        return not is_sealed and any(map(self._has_unseen_base, self.relatives(suspect)))

    def _has_unseen_base(self, each: Class) -> bool:
        conventions, signature = conventions_of(each[0]), self._signatures.get(each, "")
        is_cut = len(signature) > MOST_SIGNATURE_BYTES // 2
        while _TYPE_ARGUMENTS.search(signature):
            signature = _TYPE_ARGUMENTS.sub("", signature)
        if not conventions or not (written := re.search(conventions.bases, signature)):
            return False
        known = conventions.plain_bases | self._known_names.get(each, set())
        return is_cut or not known.issuperset(_BASE.findall(written[1]))


def _closure(start: Iterable[Class], steps: Mapping[Class, set[Class]]) -> set[Class]:
    found, pending = set(start), list(start)
    while pending:
        new = steps.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found
