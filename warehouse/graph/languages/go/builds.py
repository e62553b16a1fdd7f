"""Build constraints, which choose between files that declare the same name."""

import posixpath
import re

from warehouse.graph.expressions import Text
from warehouse.graph.languages.go.lowering import CONSTRAINT
from warehouse.graph.linking.project import File

_UNIX = {"aix", "android", "darwin", "dragonfly", "freebsd", "illumos", "ios", "linux", "netbsd"}
_UNIX |= {"openbsd", "solaris"}
_SYSTEMS = _UNIX | {"js", "plan9", "wasip1", "windows", "zos"}
_PROCESSORS = {"386", "amd64", "arm", "arm64", "loong64", "mips", "mips64", "mips64le", "mipsle"}
_PROCESSORS |= {"ppc64", "ppc64le", "riscv64", "s390x", "wasm"}
_USUAL = frozenset({"linux", "unix", "amd64", "gc", "cgo"})
_TOKEN = re.compile(r"[\w.]+|&&|\|\||[!()]")


def are_built_together(file: File, other: File) -> bool:
    """Whether `other` is part of the most usual build that has `file` in it."""
    own = _constraint(file)
    tags = _USUAL
    if not _holds(own, tags):
        tags = _tags_for(own)
    return _holds(_constraint(other), tags)


def _constraint(file: File) -> list[str]:
    """The tokens of its `//go:build` line, joined with what its name asks for."""
    line = file.binding(CONSTRAINT)
    terms = [f"({line.value})"] if type(line) is Text else []
    stem = posixpath.basename(file.path).removesuffix(".go").removesuffix("_test")
    suffixes = stem.split("_")[1:]
    for known in (_PROCESSORS, _SYSTEMS):
        if suffixes and suffixes[-1] in known:
            terms.append(suffixes.pop())
    return _TOKEN.findall("&&".join(terms))


def _tags_for(tokens: list[str]) -> frozenset[str]:
    pairs = list(zip(["", *tokens], tokens, strict=False))
    refused = {tag for before, tag in pairs if before == "!"}
    wanted = [tag for _, tag in pairs if tag not in refused]
    system = next((x for x in (*wanted, "linux") if x in _SYSTEMS - refused), "windows")
    processor = next((x for x in (*wanted, "amd64") if x in _PROCESSORS - refused), "arm64")
    others = {*wanted, "gc", "cgo"} - _SYSTEMS - _PROCESSORS
    return frozenset({system, processor, *others, *(["unix"] if system in _UNIX else [])} - refused)


def _holds(tokens: list[str], tags: frozenset[str]) -> bool:
    pending = tokens[::-1]

    def take(token: str) -> bool:
        return bool(pending and pending[-1] == token and pending.pop())

    def alternatives() -> bool:
        held = conjunction()
        while take("||"):
            held |= conjunction()
        return held

    def conjunction() -> bool:
        held = term()
        while take("&&"):
            held &= term()
        return held

    def term() -> bool:
        if take("!"):
            return not term()
        if take("("):
            held = alternatives()
            take(")")
            return held
        return not pending or (tag := pending.pop()) in tags or tag.startswith("go1.")

    return alternatives()
