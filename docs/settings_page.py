"""The settings reference, from the classes in `warehouse/settings` and their docstrings."""

import ast
import inspect
import json
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec
from msgspec import inspect as types

from lorehouse.cli.places import AGENT_VARIABLES
from warehouse.settings import Settings

INTRODUCTION = """\
# Settings

Settings are in `$LOREHOUSE_HOME/lorehouse.toml`. `add` and `remove` edit it and keep its comments.
Every section is optional, and an unknown key is an error. The file holds no secret: a key that ends
in `_env` names the [environment variable](#environment-variables) that does.

Each source is a table `[sources.NAME]`, whose `kind` decides its other keys.
"""

_VARIABLES = {
    "LOREHOUSE_HOME": "The workspace. By default, the platform's data folder",
    "LOREHOUSE_AGENT": "Act as this agent, and not as a person; also `--agent`",
    " ".join(x for x in AGENT_VARIABLES if x != "LOREHOUSE_AGENT"): (
        "Coding agents set these, and so [count as agents](memory.md)"
    ),
    "OPENAI_API_KEY ANTHROPIC_API_KEY": "The key of a `[model]` with no `url` or `api_key_env`",
    "HF_*": "Where the embedding model is downloaded from, and to",
    "PATH": "Finding git, and the agents and test commands that are named",
    "VISUAL EDITOR": "The editor for a fact under review",
    "GIT_SSH_COMMAND GIT_SSH": "How git runs ssh. Without either, ssh never prompts",
    "BUILDKITE BUILDKITE_BRANCH BUILDKITE_TAG BUILDKITE_PIPELINE_DEFAULT_BRANCH"
    " BUILDKITE_PULL_REQUEST BUILDKITE_PULL_REQUEST_BASE_BRANCH"
    " BUILDKITE_MERGE_QUEUE_BASE_COMMIT": "[The base](ci.md#the-base) of a change, in Buildkite",
    "GITHUB_ACTIONS GITHUB_EVENT_PATH GITHUB_BASE_REF GITHUB_REF_NAME GITHUB_REF_TYPE": (
        "The same, in GitHub Actions"
    ),
    "GITHUB_REPOSITORY GITHUB_API_URL GITHUB_STEP_SUMMARY": (
        "Where a workflow's [review](pull-requests.md) is posted"
    ),
}
_SCALARS = {
    types.BoolType: "boolean",
    types.IntType: "integer",
    types.FloatType: "number",
    types.StrType: "string",
}


class Key(NamedTuple):
    name: str
    type: str
    default: Any  # `msgspec.NODEFAULT` if it is required.
    meaning: str


class Table(NamedTuple):
    title: str
    about: str
    keys: list[Key]


def settings_page() -> str:
    found = list(tables())
    return "\n".join([INTRODUCTION, *map(_section, found), _variables(found)])


def tables(section: types.StructType | None = None, path: str = "") -> Iterator[Table]:
    """Every table that the file may have, each before those inside it."""
    section = section or _structs(types.type_info(Settings))[0]
    keys = [
        Key(x.name, _type(x.type), _default(x), _meanings(section.cls).get(x.name, ""))
        for x in section.fields
        if not _structs(x.type)
    ]
    if keys:
        title = f"`{section.tag}` sources" if section.tag else f"`[{path}]`"
        yield Table(title, _one_line(section.cls.__doc__ or ""), keys)
    for field in section.fields:
        inner = f"{path}.{field.name}".lstrip(".")
        shapes = {types.DictType: f"{inner}.NAME", types.VarTupleType: f"[{inner}]"}
        for each in _structs(field.type):
            yield from tables(each, shapes.get(type(field.type), inner))


def _structs(kind: types.Type) -> list[types.StructType]:
    match kind:
        case types.StructType():
            return [kind]
        case types.UnionType():
            return [each for member in kind.types for each in _structs(member)]
        case types.DictType(value_type=inner) | types.VarTupleType(item_type=inner):
            return _structs(inner)
    return []


@cache
def _meanings(section: type) -> dict[str, str]:
    """Python drops the string below a field, so it costs a command nothing. We read the source."""
    found = {}
    for each in reversed(section.__mro__):
        if each.__module__.startswith(Settings.__module__):
            [definition] = ast.parse(inspect.getsource(each)).body
            assert isinstance(definition, ast.ClassDef)
            for pair in pairwise(definition.body):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found[name] = _one_line(text)
    return found


def _type(kind: types.Type) -> str:
    match kind:
        case types.UnionType():
            return " or ".join(_type(x) for x in kind.types if not isinstance(x, types.NoneType))
        case types.LiteralType():
            return " or ".join(map(_value, kind.values))
        case types.VarTupleType():
            return f"list of {_type(kind.item_type)}s"
        case types.DictType():
            return "table"
        case types.IntType() | types.FloatType():
            bounds = {"≥": kind.ge, ">": kind.gt, "≤": kind.le, "<": kind.lt}
            words = (f"{word} {x:,}" for word, x in bounds.items() if x is not None)
            return ", ".join([_SCALARS[type(kind)], *words])
    return _SCALARS[type(kind)]


def _default(field: types.Field) -> Any:
    return field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()


def _value(value: Any) -> str:
    if value is msgspec.NODEFAULT:
        return "required"
    return "unset" if value is None else f"`{json.dumps(value)}`"


def _section(table: Table) -> str:
    rows = "".join(
        f"| `{key.name}` | {key.type} | {_value(key.default)} | {key.meaning.removesuffix('.')} |\n"
        for key in table.keys
    )
    head = "| Key | Type | Default | Meaning |\n|---|---|---|---|\n"
    return f"## {table.title}\n\n{table.about}\n\n{head}{rows}"


def _variables(found: list[Table]) -> str:
    named = {
        key.default: f"The default of `{key.name}` in {table.title}"
        for table in found
        for key in table.keys
        if key.name.endswith("_env") and isinstance(key.default, str)
    }
    rows = "".join(
        f"| {', '.join(f'`{name}`' for name in names.split())} | {meaning} |\n"
        for names, meaning in (_VARIABLES | named).items()
    )
    return f"## Environment variables\n\n| Variable | Read for |\n|---|---|\n{rows}"


def _one_line(text: str) -> str:
    return " ".join(text.split())
