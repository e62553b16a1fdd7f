"""Guesses what parameters and fields hold, from how both versions use them.

A guess only narrows the inputs that a verdict speaks of, and is printed with it.
"""

from collections import defaultdict
from collections.abc import Iterable

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.verify.languages.script import annotations, kinds, standard, syntax
from warehouse.verify.languages.script.kinds import (
    BOOLEAN,
    NULL,
    NUMBER,
    OBJECT,
    STRING,
    UNDEFINED,
    UNKNOWN,
    Kind,
)
from warehouse.verify.languages.script.modules import Module
from warehouse.verify.languages.script.syntax import bare, child, parts

# What is guessed about: "0" is the first parameter, ".x" any field x, "$x" a variable around the
# function, "0[]" an element, and "=number" a value whose type is plain to see.
_LITERALS = {
    **dict.fromkeys(("number", "update_expression"), "number"),
    **dict.fromkeys(("string", "template_string"), "string"),
    **dict.fromkeys(("true", "false"), "boolean"),
    **dict.fromkeys(("null", "undefined"), "nullish"),
}
_PRIMITIVES = {"number": NUMBER, "string": STRING, "boolean": BOOLEAN, "bigint": kinds.BIGINT}
_ALIKE = {"+", "<", "<=", ">", ">=", "==", "===", "!=", "!==", "&&", "||", "??", ""}
_DEEPEST = 3


class Guesses:
    """With no functions to learn from, it guesses nothing."""

    def __init__(self, functions: Iterable[tuple[Module, Node]] = ()) -> None:
        self._hints: dict[str, set[str]] = defaultdict(set)
        self._declared: dict[str, set[tuple[Kind, ...]]] = defaultdict(set)
        self._alike: list[tuple[str, str]] = []
        self._indexes: list[tuple[str, str]] = []
        for module, function in functions:
            count = len(syntax.parameters_of(function))
            _Learner(self, module, function, [str(at) for at in range(count)], 0).learn()
            for each in syntax.walk(module.root):
                if each.type in ("property_signature", "public_field_definition"):
                    self._declared[f".{text_of(child(each, 'name'))}"].add(
                        annotations.of_member(each)
                    )
        for _ in range(3):
            self._spread()

    def hint(self, key: str | None, *hints: str) -> None:
        if key:
            self._hints[key].update(hints)

    def relate(self, left: str | None, right: str | None, *, is_index: bool = False) -> None:
        if left and right:
            (self._indexes if is_index else self._alike).append((left, right))

    def is_only_followed(self, key: str) -> bool:
        """Whether its properties are used, and nothing asks whether it is there."""
        hints = self._hints[key]
        return "followed" in hints and not hints & {"tested", "nullish", "inspected"}

    def of_field(self, name: str, *, is_variable: bool) -> tuple[Kind, ...]:
        key = ("$" if is_variable else ".") + name.partition(" ")[0]
        declared = [] if "inspected" in self._hints[key] else [*self._declared[key]]
        found = ordered(declared[0]) if len(declared) == 1 and declared[0] else self.of(key)
        if "written" not in self._hints[key] or len(found) == 1:
            return found
        # What is written has one type in the IR. A primitive can be falsy without being missing.
        is_plain = found[0] in kinds.SIMPLE and not self._hints[key] & {"nullish", "optional"}
        return found[:1] if is_plain and not any(declared) else (UNKNOWN,)

    def of(self, key: str) -> tuple[Kind, ...]:
        hints = self._hints[key]
        found = self._present(key, hints)
        if hints & {"tested", "nullish"}:
            found += [UNDEFINED] if UNKNOWN in found else [UNDEFINED, NULL]
        return ordered([*found, *[UNDEFINED] * ("optional" in hints)])

    def _present(self, key: str, hints: set[str]) -> list[Kind]:
        named = [kind for name, kind in _PRIMITIVES.items() if name in hints]
        if hints & {"inspected", "called"}:
            return [UNKNOWN, *named]
        if "array" in hints or ("sized" in hints and not hints & {"string", "object"}):
            element = self.of(f"{key}[]") if key.count("[") < 2 else (UNKNOWN,)
            is_one = len(element) == 1 or element == (NUMBER, STRING)
            return [kinds.array_of(element[0] if is_one else UNKNOWN)]
        if "object" in hints:
            return [OBJECT]
        if "sized" in hints:
            return [STRING]
        if "loose" in hints:
            return [*named, NUMBER, STRING, BOOLEAN]
        if "added" in hints and not named:
            return [NUMBER, STRING]
        if hints & {"tested", "nullish"} and named in ([], [BOOLEAN]):
            return [*(named or [UNKNOWN]), NUMBER]
        return named or [NUMBER if "ordered" in hints else UNKNOWN]

    def _spread(self) -> None:
        for left, right in self._alike:
            for one, other in ((left, right), (right, left)):
                if one[0] != "=" and not self._hints[one] & {*_PRIMITIVES}:
                    self._hints[one] |= self._hints[other] & {*_PRIMITIVES}
        for owner, index in self._indexes:
            if "number" in self._hints[index] or self._hints[owner] & {"sized", "array"}:
                self._hints[owner].add("sized")
                self._hints[index].add("number")


def ordered(choices: Iterable[Kind]) -> tuple[Kind, ...]:
    return tuple(sorted(dict.fromkeys(choices), key=lambda x: x in kinds.NULLISH))


class _Learner:
    def __init__(
        self,
        guesses: Guesses,
        module: Module,
        function: Node,
        keys: list[str | None] | list[str],
        depth: int,
    ) -> None:
        self._guesses, self._module, self._function, self._depth = guesses, module, function, depth
        self._hint = guesses.hint
        self._names: dict[str, str | None] = {}
        for parameter, key in zip(syntax.parameters_of(function), keys, strict=False):
            self._bind(parameter, key)

    def learn(self) -> None:
        for node in syntax.walk(self._function):
            condition = node.child_by_field_name("condition")
            self._hint(condition and self._key(condition), "tested")
            if learn := getattr(self, f"_{node.type}", None):
                learn(node)

    def _key(self, node: Node) -> str | None:
        node = bare(node)
        if node.type in syntax.NAMES:
            return self._names.get(text_of(node), f"${text_of(node)}")
        if node.type == "member_expression":
            name = text_of(child(node, "property"))
            return "=number" if name == "length" else f".{name}"
        if node.type == "subscript_expression":
            return (owner := self._key(child(node, "object"))) and f"{owner}[]"
        sign = node.child_by_field_name("operator")
        if sign and sign.type in ("+", "||", "??") and node.type == "binary_expression":
            return self._literal(child(node, "right")) or self._key(child(node, "left"))
        is_arithmetic = sign and sign.type in ("-", "*", "/", "%", "**", "|", "&", "^", ">>", "<<")
        return "=number" if is_arithmetic else self._literal(node)

    def _literal(self, node: Node) -> str | None:
        hint = (
            "bigint"
            if node.type == "number" and text_of(node)[-1] == "n"
            else _LITERALS.get(node.type)
        )
        self._hint("=number", "number")
        self._hint(hint and f"={hint}", hint or "")
        return hint and f"={hint}"

    def _bind(self, node: Node, key: str | None) -> None:
        pattern, default = syntax.pattern_and_default(node)
        if default:
            self._hint(key, "optional")
            self._guesses.relate(key, self._key(default))
        if pattern.type in syntax.NAMES:
            self._names[text_of(pattern)] = key
        elif pattern.type in ("array_pattern", "rest_pattern"):
            self._hint(key, "array")
            for each in parts(pattern):
                self._bind(each, key and key + "[]" * (pattern.type == "array_pattern"))
        elif pattern.type == "object_pattern":
            self._hint(key, "object", "followed")
            for each in (x for x in parts(pattern) if x.type != "rest_pattern"):
                name = each.child_by_field_name("key") or syntax.pattern_and_default(each)[0]
                self._bind(each.child_by_field_name("value") or each, f".{text_of(name)}")

    def _variable_declarator(self, node: Node) -> None:
        value = node.child_by_field_name("value")
        self._bind(child(node, "name"), value and self._key(value))

    def _for_in_statement(self, node: Node) -> None:
        source = self._key(child(node, "right")) if syntax.has(node, "of") else None
        self._hint(source, "sized", "followed")
        self._bind(child(node, "left"), source and f"{source}[]")

    def _switch_statement(self, node: Node) -> None:
        for value in filter(
            None, (x.child_by_field_name("value") for x in parts(child(node, "body")))
        ):
            self._guesses.relate(self._key(child(node, "value")), self._key(value))

    def _unary_expression(self, node: Node) -> None:
        hint = {"!": "tested", "typeof": "inspected", "-": "number", "~": "number"}
        self._hint(self._key(child(node, "argument")), hint.get(child(node, "operator").type, ""))

    def _update_expression(self, node: Node) -> None:
        self._hint(self._key(child(node, "argument")), "number", "written")

    def _assignment_expression(self, node: Node) -> None:
        operator = node.child_by_field_name("operator")
        self._hint(self._key(child(node, "left")), "written")
        self._operands(node, operator.type[:-1] if operator else "")

    _augmented_assignment_expression = _assignment_expression

    def _binary_expression(self, node: Node) -> None:
        self._operands(node, child(node, "operator").type)

    def _operands(self, node: Node, sign: str) -> None:
        left, right = self._key(child(node, "left")), self._key(child(node, "right"))
        if sign in ("in", "instanceof"):
            self._hint(left if sign == "instanceof" else right, "inspected")
            return
        if sign in _ALIKE and sign != "&&":
            self._guesses.relate(left, right)
        if sign in ("&&", "||", "??"):
            self._hint(left, "nullish" if sign == "??" else "tested")
            self._hint(right, "tested" if sign == "&&" else "")
            return
        hint = {"+": "added", "==": "loose", "!=": "loose", "===": "", "!==": "", "": ""}.get(
            sign, "ordered"
        )
        if "=nullish" in (left, right) and sign:
            hint = "nullish"
        for key in (left, right):
            self._hint(
                key,
                hint if sign in _ALIKE else "bigint" if "=bigint" in (left, right) else "number",
            )

    def _template_substitution(self, node: Node) -> None:
        self._hint(self._key(parts(node)[0]), "added")

    def _member_expression(self, node: Node) -> None:
        name = text_of(child(node, "property"))
        is_called = node.parent and node.parent.type == "call_expression"
        hint = "sized" if name == "length" else "object"
        for methods, meaning in _METHOD_HINTS if is_called else ():
            hint = meaning if name in methods else hint
        self._follow(node, hint)

    def _subscript_expression(self, node: Node) -> None:
        self._follow(node, "")
        self._guesses.relate(
            self._key(child(node, "object")), self._key(child(node, "index")), is_index=True
        )

    def _follow(self, link: Node, hint: str) -> None:
        is_optional = syntax.has(link, "optional_chain")
        self._hint(self._key(child(link, "object")), hint, "nullish" if is_optional else "followed")

    def _call_expression(self, node: Node) -> None:
        callee, args = bare(child(node, "function")), parts(child(node, "arguments"))
        keys, name = [self._key(x) for x in args], text_of(callee)
        self._hint(self._key(callee), "called")
        for key in keys if name.startswith("Math.") or name in standard.QUESTIONS else ():
            self._hint(key, "number" if name.startswith("Math.") else "inspected")
            self._hint(key, "number" if name.startswith(("Number.", "is")) else "")
        if callee.type == "member_expression":
            self._method(
                self._key(child(callee, "object")), text_of(child(callee, "property")), args
            )
        function = self._module.function(name, self._function) or (
            name.startswith("this.") and self._module.method(name[5:], self._function)
        )
        if function and self._depth < _DEEPEST and function != self._function:
            _Learner(self._guesses, self._module, function, keys, self._depth + 1).learn()

    def _method(self, owner: str | None, name: str, args: list[Node]) -> None:
        element = owner and f"{owner}[]"
        if args and args[0].type in syntax.CALLBACKS and name in standard.ARRAY_METHODS:
            keys = [self._key(args[-1])] * (name == "reduce") + [element, "=number"]
            for parameter, key in zip(syntax.parameters_of(args[0]), keys, strict=False):
                self._bind(parameter, key)
        elif args and name in ("push", "includes", "indexOf"):
            self._guesses.relate(element, self._key(args[0]))
        elif args and name in (
            "slice",
            "substring",
            "charAt",
            "charCodeAt",
            "startsWith",
            "endsWith",
        ):
            for each in args:
                self._hint(self._key(each), "string" if name.endswith("With") else "number")


_METHOD_HINTS = (
    (standard.STRING_METHODS, "string"),
    (standard.ARRAY_METHODS, "array"),
    (standard.SEQUENCE_METHODS, "sized"),
    (standard.OTHER_METHODS, "called"),
)
