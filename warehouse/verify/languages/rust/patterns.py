"""Rust's patterns: first whether one matches, then what it binds."""

from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.ir.builder import FALSE, TRUE
from warehouse.verify.ir.code import Const, Value
from warehouse.verify.languages.flattened import (
    Variables,
    all_of,
    child,
    descendants,
    has_token,
    refuse,
    refuse_node,
)
from warehouse.verify.languages.flattened import parts as named_parts
from warehouse.verify.languages.rust import types
from warehouse.verify.languages.rust.operators import Operators
from warehouse.verify.languages.rust.places import part_of, range_ends
from warehouse.verify.languages.rust.types import BOOL, Located, Operand

Subject = Located | Operand
_NESTED = ("tuple_pattern", "tuple_struct_pattern", "struct_pattern")
_PATHS = ("identifier", "scoped_identifier")
_OPPOSITES = {
    "std::option::Option::None": "std::option::Option::Some",
    "std::result::Result::Err": "std::result::Result::Ok",
}


class Patterns(Operators):
    def matches(self, pattern: Node, subject: Subject) -> Value:
        if self._binding(pattern) or pattern.type == "_":
            return TRUE
        inner = parts(pattern)
        if pattern.type == "or_pattern":
            first = self.matches(inner[0], subject) if len(inner) > 1 else FALSE
            return self.b.either(first, partial(self.matches, inner[-1], subject))
        if pattern.type == "captured_pattern" or _is_grouping(pattern):
            return self.matches(inner[-1], subject)
        if pattern.type == "reference_pattern":
            return self.matches(inner[-1], self.pointee(pattern, subject))
        found = self.followed(subject)
        if pattern.type in _NESTED or (pattern.type in _PATHS and not self._is_constant(found)):
            result = self._is_shape(pattern, found)
            for each, part in self._inside(pattern, found):
                result = self.b.both(result, partial(self.matches, each, part))
            return result
        return self._is_value(pattern, found)

    def bind(
        self, pattern: Node, subject: Subject, mode: str = "", *, is_trial: bool = False
    ) -> None:
        """A trial, for a guard, moves nothing."""
        if name := self._binding(pattern):
            return self._bind_name(pattern, name, subject, mode, is_trial=is_trial)
        if not any(map(self._binding, descendants(pattern))):
            return None
        inner, again = parts(pattern), partial(self.bind, is_trial=is_trial)
        if pattern.type == "captured_pattern" or _is_grouping(pattern):
            for each in inner:
                again(each, subject, mode)
        elif pattern.type == "reference_pattern":
            again(inner[-1], self.pointee(pattern, subject))
        elif pattern.type in _NESTED:
            while subject.type.kind in ("&", "&mut") and (referent := self.referent(subject)):
                mode, subject = mode if mode == "&" else subject.type.kind, referent
            for each, part in self._inside(pattern, self.located(subject)):
                again(each, part, mode)
        else:
            refuse_node(pattern)
        return None

    def declare(self, name: str, value: Operand, *, is_mutable: bool = False) -> None:
        is_followed = value.target and not is_mutable
        self.scope[name] = (
            value if is_followed else self.own(value, "locals", is_mutable=is_mutable)
        )

    def _bind_name(
        self, pattern: Node, name: str, subject: Subject, mode: str, *, is_trial: bool
    ) -> None:
        words = [x for x in text_of(pattern).split() if x in ("ref", "mut")]
        if words:
            mode = {"ref": "&", "ref mut": "&mut"}.get(" ".join(words), "")
        if isinstance(subject, Located) and self.is_unseen(subject):
            # We do not know whether it is bound by reference, so its type is no part's.
            handle = Operand(subject.type, target=subject)
            value = self.unseen(pattern, f"{'see' if is_trial else 'bind'} {mode}", [handle])
        elif mode:
            value = self.borrowed(self.located(subject), is_mutable=mode == "&mut")
        elif is_trial:
            self.scope[name] = subject
            return
        else:
            value = self.read(subject)
        if is_trial and not value.target:
            self.scope[name] = Located(value.type, Variables(value.row, is_writable=False))
        else:
            self.declare(name, value, is_mutable=words == ["mut"])

    def _binding(self, pattern: Node) -> str | None:
        is_short = pattern.type == "field_pattern" and not pattern.child_by_field_name("pattern")
        if is_short or pattern.type in ("ref_pattern", "mut_pattern"):
            name = text_of(pattern).split()[-1]
            return (
                name
                if name.isidentifier() and "@" not in text_of(pattern)
                else refuse_node(pattern)
            )
        name = text_of(pattern)
        is_in_path = pattern.parent and pattern.parent.type.startswith("scoped_")
        if pattern.type != "identifier" or name[0].isupper() or is_in_path:
            return None
        item = self.module.declared.get(name)
        return refuse(f"the pattern `{name}`") if item and item.type == "const_item" else name

    def _is_constant(self, found: Located) -> bool:
        return not self.is_unseen(found) and (found.type.is_scalar or found.type.kind == "str")

    def _is_hidden(self, found: Located) -> bool:
        return self.is_unseen(found) or found.type.kind not in ("tuple", "struct", "enum")

    def _head(self, pattern: Node) -> str:
        if pattern.type == "tuple_pattern":
            return "()"
        return self.module.path(pattern.child_by_field_name("type") or pattern)

    def _position(self, pattern: Node, found: Located) -> int:
        owner, _, name = self._head(pattern).rpartition("::")
        is_own = owner.rpartition("::")[2] in ("Self", found.type.head.partition("<")[0])
        if not is_own or name not in found.type.labels:
            refuse(f"the pattern `{self._head(pattern)}`")
        return found.type.labels.index(name)

    def _is_shape(self, pattern: Node, found: Located) -> Value:
        head = self._head(pattern)
        if self._is_hidden(found):
            self.unit.relies_on.add(head.rpartition("::")[2])
            if head == "()":
                return TRUE
            test = f"is {_OPPOSITES.get(head, head)}"
            result = self.outside(test, [Operand(found.type, target=_unwritten(found))], BOOL).one
            return self.b.let("not", result) if head in _OPPOSITES else result
        if found.type.kind != "enum":
            return TRUE if pattern.type in _NESTED else refuse(f"the pattern `{head}`")
        tag = found.place.part(0, 1).load(self.b)[0]
        position = self._position(pattern, found)
        is_last = position == len(found.type.labels) - 1
        return self.numbers.binary(">=" if is_last else "==", tag, Const(position, types.TAG))

    def _inside(self, pattern: Node, found: Located) -> Iterator[tuple[Node, Located]]:
        is_hidden = self._is_hidden(found)
        if found.type.kind == "enum" and not is_hidden:
            found = part_of(found, self._position(pattern, found))
        inner = parts(pattern)[pattern.type != "tuple_pattern" :] if pattern.type in _NESTED else []
        skipped = 0
        for at, each in enumerate(inner):
            if each.type == "remaining_field_pattern":
                skipped = -1000 if is_hidden else len(found.type.args) - len(inner)
                continue
            label = (
                text_of(child(each, "name")) if each.type == "field_pattern" else str(at + skipped)
            )
            each = each.child_by_field_name("pattern") or each
            if is_hidden:
                step = f"{self._head(pattern)}.{label}" + (f" of {len(inner)}" if skipped else "")
                yield each, self.unseen_part(each, found, step)
            elif label in found.type.labels:
                yield each, part_of(found, found.type.labels.index(label))
            else:
                refuse_node(pattern)

    def _is_value(self, pattern: Node, found: Located) -> Value:
        if pattern.type != "range_pattern" and not pattern.type.endswith(("literal", *_PATHS)):
            refuse_node(pattern)
        if not self._is_constant(found):
            name = f"is {text_of(pattern)}"
            return self.outside(name, [Operand(found.type, target=_unwritten(found))], BOOL).one
        value = self.take(found)
        if found.type.kind == "str":
            value = Operand(types.reference(types.STR), value.row)
        tests: list[tuple[str, Node | None]] = [("==", pattern)]
        if pattern.type == "range_pattern":
            low, high = range_ends(pattern)
            tests = [(">=", low), ("<" if has_token(pattern, "..") else "<=", high)]
        results = [
            self.binary(end, symbol, value, self.value(end)).one for symbol, end in tests if end
        ]
        return all_of(self.b, results)


def parts(pattern: Node) -> list[Node]:
    found = named_parts(pattern) + [x for x in pattern.children if x.type == "_"]
    return sorted(found, key=lambda x: x.start_byte)


def _is_grouping(pattern: Node) -> bool:
    is_single = pattern.type == "tuple_pattern" and len(parts(pattern)) == 1
    return (
        is_single
        and not has_token(pattern, ",")
        and not has_token(pattern, "remaining_field_pattern")
    )


def _unwritten(found: Located) -> Located:
    if isinstance(found.place, Variables):
        return found._replace(place=Variables(found.place.row, is_writable=False))
    return found
