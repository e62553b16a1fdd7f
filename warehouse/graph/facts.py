"""What extraction learns from one file's text alone. Stored by blob, so parsed only once."""

import msgspec


class Definition(msgspec.Struct, array_like=True):
    key: str  # The qualified name, with "~2", "~3"… on repeats. Unique in its file.
    name: str
    qualified_name: str
    kind: str
    line: int  # Of the name.
    start_line: int  # Decorators included.
    end_line: int
    signature: str
    doc: str


class Facts(msgspec.Struct, array_like=True):
    definitions: list[Definition] = []
    problem: str | None = None  # Why some or all of the file was not understood.


encode_facts = msgspec.msgpack.Encoder().encode
decode_facts = msgspec.msgpack.Decoder(Facts).decode
