"""A tool is a function of an agent and a struct of arguments. Its docstring describes it."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, get_type_hints

import msgspec
from msgspec import Meta

from lorehouse.mcp.agent import Agent
from warehouse.errors import InputError

MOST_CHARACTERS = 20_000


def about(description: str, most: int = 1000) -> Meta:
    """For a string or a list."""
    return Meta(description=description, max_length=most)


# An argument that is left out is empty, not null: some clients cannot take a schema with unions.
Name = Annotated[str, Meta(max_length=1000)]
Repo = Annotated[str, about("Default: your checkout's, or the only one.")]
Paths = Annotated[
    tuple[Name, ...], about("Files that you will edit, from the repository's root.", 100)
]
Symbols = Annotated[tuple[Name, ...], about("Symbols that you will edit, as Class.name.", 100)]
Budget = Annotated[int, Meta(ge=200, le=50_000, description="The most tokens to return.")]


class Arguments(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class Reply(NamedTuple):
    text: str
    notes: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    run: Callable[[Agent, Any], Reply]
    writes: bool = False

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.run) or "").split())

    @property
    def schema(self) -> dict[str, Any]:
        [described] = msgspec.json.schema(self._arguments)["$defs"].values()
        properties = {name: _plain(each) for name, each in described["properties"].items()}
        cursor = {"type": "string", "description": "From a reply that was cut short."}
        return {
            "type": "object",
            "properties": {**properties, "cursor": cursor},
            "required": described["required"],
        }

    def call(self, agent: Agent, given: Mapping[str, object]) -> Reply:
        present = {name: value for name, value in given.items() if value is not None}
        try:
            arguments = msgspec.convert(present, self._arguments, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            problem = str(error).replace("`$.", "`")[:300]
            takes = ", ".join(self.schema["properties"])
            raise InputError(f"{problem} ({self.name} takes {takes})") from None
        return self.run(agent, arguments)

    @property
    def _arguments(self) -> type[Arguments]:
        arguments: type[Arguments] = get_type_hints(self.run)["given"]
        return arguments


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    """A model pays for every word of a schema, and need not hear of limits it will never meet."""
    kept = {key: x for key, x in schema.items() if key not in ("maxLength", "maxItems", "default")}
    if schema.get("default"):
        kept["default"] = schema["default"]
    if "items" in kept:
        kept["items"] = _plain(kept["items"])
    return {"type": "string", **kept}  # msgspec gives an enum no type.
