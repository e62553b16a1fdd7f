"""Reads a rules file. Whatever it cannot take is an error, so that no rule is silently dropped."""

import re
import tomllib
from collections.abc import Iterable
from difflib import get_close_matches

import msgspec

from warehouse.errors import InputError
from warehouse.rules.kinds import KINDS, RULES_FILE, RouteGuard, Rule
from warehouse.rules.patterns import HTTP_METHODS, CodePattern


def parse_rules(text: str) -> list[Rule]:
    """Raises InputError, saying which rule is wrong and how."""
    try:
        document = tomllib.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:  # Also a number or a nesting without end.
        raise InputError(f"{RULES_FILE} is not valid TOML: {error}") from None
    tables = document.pop("rule", [])
    if document or not isinstance(tables, list) or not all(isinstance(x, dict) for x in tables):
        stray = f"`{next(iter(document))}` is unknown: " if document else ""
        raise InputError(f"{RULES_FILE}: {stray}start each rule with the line [[rule]]")
    rules: dict[str, Rule] = {}
    for number, table in enumerate(tables, 1):
        try:
            rule = _rule(table)
            if rules.setdefault(rule.name, rule) is not rule:
                raise InputError("an earlier rule has this name")
        except (InputError, msgspec.ValidationError) as error:
            name = f" ({table['name']!r})" if "name" in table else ""
            raise InputError(f"{RULES_FILE}, rule {number}{name}: {_plainly(error)}") from None
    return list(rules.values())


def _rule(table: dict[str, object]) -> Rule:
    kind = table.get("kind")
    if not isinstance(kind, str) or kind not in KINDS:
        problem = "`kind` is missing" if kind is None else f"the kind {kind!r} is unknown"
        raise InputError(f"{problem}; {_hint(str(kind), KINDS)}")
    fields = {each.encode_name: each for each in msgspec.structs.fields(KINDS[kind])}
    for key, value in table.items():
        if key != "kind" and key not in fields:
            raise InputError(f"a {kind} rule has no `{key}`; {_hint(key, fields)}")
        if key != "kind" and isinstance(value, str) and _takes_a_list(fields[key].type):
            table[key] = [value]
    rule = msgspec.convert(table, KINDS[kind])
    if isinstance(rule, RouteGuard):
        if unknown := [each for each in rule.methods if each.upper() not in HTTP_METHODS]:
            raise InputError(f"{unknown[0]!r} is not an HTTP method")
    else:
        for pattern in (
            *getattr(rule, "code", ()),
            *getattr(rule, "targets", ()),
            *rule.exceptions,
        ):
            CodePattern(pattern)
    return rule


def _takes_a_list(annotation: object) -> bool:
    return isinstance(msgspec.inspect.type_info(annotation), msgspec.inspect.VarTupleType)


def _hint(word: str, known: Iterable[str]) -> str:
    nearest = get_close_matches(word, list(known), 1)
    return f"did you mean `{nearest[0]}`?" if nearest else f"choose from {', '.join(known)}"


def _plainly(error: Exception) -> str:
    message = str(error).replace("`$.", "`")
    message = re.sub(r"Object missing required field (`.*`)", r"\1 is missing", message)
    return re.sub(
        r"Expected `\w+` (?:matching regex|of length) .* - at (.*)", r"\1 is empty", message
    )
