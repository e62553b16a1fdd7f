"""Whether a definition is an earlier one under another name."""

from collections.abc import Iterator

from warehouse.graph.facts import CLASS_KINDS
from warehouse.graph.fingerprints import digest
from warehouse.memory.parsed import SHAPE, Parsed, name_in, unnumbered

_MEMBER_OF = {b".", b"::", b"->", b"?.", b"&."}
_RECEIVERS = {b"self", b"cls", b"this", b"Self", b"static"}
# There, a bare name inside a method never means the method.
_NEEDS_A_RECEIVER = {"python", "script", "go", "rust", "php"}


def is_copy(file: Parsed, key: str, old_key: str, code: str, *, recursive: bool = False) -> bool:
    """Whether it would have the fingerprint `code` if it, and what it is in, had the old names.

    `self.db.save()` inside `save` is not its own name, unless the graph saw it call itself.
    """
    return any(
        digest(each)[: len(code)] == code for each in _as_named(file, key, old_key, recursive)
    )


def _as_named(file: Parsed, key: str, old_key: str, recursive: bool) -> Iterator[list[bytes]]:
    span = file.span(key)
    tokens = file.tokens[span.start : span.stop]
    yield tokens
    *outer, name = (each.encode() for each in unnumbered(key).split("."))
    *old_outer, old_name = (each.encode() for each in unnumbered(old_key).split("."))
    variants = [tokens]
    if name != old_name and (at := file.name_at(key)) is not None:
        mentions = [n for n, token in enumerate(tokens) if token == name]
        own = [n for n in mentions if _means_itself(file, key, span.start + n)]
        places = [[], own, mentions] if recursive else [[], own]
        variants = [_with(tokens, old_name, {at - span.start, *each}) for each in places]
        if file.definitions[key].kind in CLASS_KINDS:
            variants.append(_renamed(tokens, {name: old_name}))
        yield from variants
    pairs = zip(reversed(outer), reversed(old_outer), strict=False)
    if renames := {new: old for new, old in pairs if new != old}:
        yield from (_renamed(each, renames) for each in variants)


def _with(tokens: list[bytes], name: bytes, places: set[int]) -> list[bytes]:
    return [name if n in places else token for n, token in enumerate(tokens)]


def _renamed(tokens: list[bytes], names: dict[bytes, bytes]) -> list[bytes]:
    """Also where an annotation quotes the name."""
    names = names | {b'"' + new: b'"' + old for new, old in names.items()}
    return [names.get(token, token) for token in tokens]


def _means_itself(file: Parsed, key: str, position: int) -> bool:
    each = file.definitions[key]
    before = [x for x in file.tokens[max(0, position - 8) : position] if x not in SHAPE][-2:]
    owner = file.definitions.get(each.parent)
    is_member = each.kind == "method" or (owner is not None and owner.kind in CLASS_KINDS)
    if len(before) == 2 and before[1] in _MEMBER_OF:
        return is_member and before[0] in {*_RECEIVERS, name_in(each.parent).encode()}
    return not (is_member and file.language and file.language.family in _NEEDS_A_RECEIVER)
