"""The types that JavaScript states in comments: names, unions, arrays and simple generics."""

import re

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.expressions import UNKNOWN, Expr
from warehouse.graph.languages.script.annotations import AnnotationLowering
from warehouse.graph.languages.script.vocabulary import TYPE

RETURNS, VALUE = "@returns", "@type"

_TAG = re.compile(r"@(param|returns?|type)\s*\{([^{}]{1,200})\}(?:[ \t]+\[?([\w$.]+))?")
_TYPEDEF = re.compile(r"@typedef\s*\{([^{}]{1,200})\}\s*([\w$]+)")
_NAMED = re.compile(r"(?:import\(['\"](.+?)['\"]\)\.)?([\w$]+(?:\.[\w$]+)*)(?:\.?<(.+)>)?")


class CommentLowering(AnnotationLowering):
    def documented_types(self, node: Node) -> dict[str, Expr]:
        """By parameter name, `RETURNS` or `VALUE`, from the comment above the node's line."""
        if self.is_typed:
            return {}
        source, start = self.source, node.start_byte
        line = source.rfind(b"\n", 0, start) + 1
        end = source.rfind(b"*/", max(line - 8, 0), start)
        opening = source.rfind(b"/*", 0, end) if end > 0 else -1
        if opening < 0 or source[end + 2 : line].strip() or b"(" in source[end:start]:
            return {}
        found = {}
        for tag, spelled, name in _TAG.findall(source[opening:end].decode()):
            key = name if tag == "param" else VALUE if tag == "type" else RETURNS
            if (documented := self._documented(spelled, node)) is not UNKNOWN:
                found[key] = documented
        return found

    def on_comment(self, node: Node) -> None:
        if not self.is_typed and self.scope is self.module:
            comment = self.source[node.start_byte : node.end_byte].decode()
            for spelled, name in _TYPEDEF.findall(comment):
                self.bind(TYPE + name, e.TypeOf(self._documented(spelled, node)))

    def _documented(self, spelled: str, at: Node) -> Expr:
        spelled = spelled.strip(" ?!=").removeprefix("...")
        if len(options := _split(spelled, "|")) > 1:
            return e.either(self._documented(option, at) for option in options)
        if spelled.endswith("[]"):
            return e.library("Array", self._documented(spelled[:-2], at))
        if spelled.startswith("(") and spelled.endswith(")"):
            return self._documented(spelled[1:-1], at)
        if not (match := _NAMED.fullmatch(spelled)):
            return UNKNOWN
        specifier, dotted, listed = match.groups()
        arguments = tuple(self._documented(x, at) for x in _split(listed, ",")) if listed else ()
        *steps, name = dotted.split(".")
        if not (specifier or steps):
            return self.named_type(name, arguments, at)
        owner = e.Import(specifier) if specifier else self.look_up(steps.pop(0))
        for step in steps:
            owner = e.Member(owner, step)
        return e.Instance(e.Member(owner, TYPE + name), arguments)


def _split(text: str, separator: str) -> list[str]:
    """Split outside brackets."""
    pieces, depth = [""], 0
    for character in text:
        depth += (character in "<(") - (character in ">)")
        if character == separator and not depth:
            pieces.append("")
        else:
            pieces[-1] += character
    return pieces
