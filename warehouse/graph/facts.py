"""What extraction learns from one file's text alone. Stored by blob, so parsed only once."""

from typing import Literal

import msgspec

from warehouse.graph.expressions import UNKNOWN, Expr, Signature

FUNCTION_KINDS = frozenset({"function", "method", "constructor"})
CLASS_KINDS = frozenset({"class", "interface", "struct", "enum", "trait", "module"})
# Any other kind (variable, constant, field, property, type) stands for its `value`.

ReferenceKind = Literal["call", "decorator", "read", "write", "type", "inherit", "import"]


class Definition(msgspec.Struct, array_like=True, gc=False):
    key: str  # The qualified name, with "~2", "~3"… on repeats. Unique in its file.
    name: str
    qualified_name: str
    kind: str
    parent: str  # The key of what it is a member of or nested in; "" at the top of the file.
    line: int  # Of the name.
    start_line: int  # Decorators included.
    end_line: int
    start_byte: int
    end_byte: int
    signature: str
    doc: str
    value: Expr = UNKNOWN
    bases: tuple[Expr, ...] = ()  # As instances, so that they carry their type arguments.
    type_parameters: tuple[Expr, ...] = ()
    signatures: tuple[Signature, ...] = ()  # Several if overloads share one body.
    decorators: tuple[Expr, ...] = ()  # Annotations and attributes too.
    flags: tuple[str, ...] = ()  # "hidden" keeps it out of the symbols; the rest is the language's.

    def meaning(self) -> tuple[object, ...]:
        """All that linking another file can depend on: no positions and no prose."""
        return (
            *(self.kind, self.parent, self.value, self.bases, self.type_parameters),
            *(self.signatures, self.decorators, self.flags),
        )


class Reference(msgspec.Struct, array_like=True, gc=False):
    kind: ReferenceKind
    line: int  # Of the name.
    name: str
    owner: str  # The key of the definition it is in; "" at the top of the file.
    expr: Expr  # A `Call` for the kinds "call" and "decorator".


_encode = msgspec.msgpack.Encoder().encode
_decode_references = msgspec.msgpack.Decoder(list[Reference]).decode


class Facts(msgspec.Struct, array_like=True):
    definitions: list[Definition] = []
    # "name" at the top of the file, "Class.name" for members, "*" for star imports,
    # "Class.*" for a class's member names, and the keys of `Local`s.
    bindings: dict[str, Expr] = {}
    package: str = ""  # As the file declares it, in languages where files do.
    problem: str | None = None  # Why some or all of the file was not understood.
    # Most of the bytes, and needed only while this file itself is linked.
    packed_references: msgspec.Raw = msgspec.field(default_factory=lambda: pack_references([]))

    def references(self) -> list[Reference]:
        return _decode_references(self.packed_references)


def pack_references(references: list[Reference]) -> msgspec.Raw:
    return msgspec.Raw(_encode(references))


def encode_facts(facts: Facts) -> bytes:
    return _encode(facts)


decode_facts = msgspec.msgpack.Decoder(Facts).decode
