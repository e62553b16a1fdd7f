"""A client's configuration, in JSON or TOML, edited key by key."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from lorehouse.agents import jsonc
from warehouse.errors import InputError


class ConfigFile:
    def __init__(self, name: str, text: str) -> None:
        self._name, self._is_toml = name, name.endswith(".toml")
        self._parse = tomllib.loads if self._is_toml else jsonc.parse
        self.text = text if text.strip() or self._is_toml else "{}\n"

    def get(self, path: Sequence[str]) -> Any:
        try:
            value = self._parse(self.text)
        except (ValueError, RecursionError) as error:
            problem = f"{self._name} cannot be parsed, so nothing was changed"
            raise InputError(f"{problem}: {error}") from None
        for depth, key in enumerate(path):
            if not isinstance(value, dict):
                where = f"`{'.'.join(path[:depth])}` in " * bool(depth)
                kind = "a table" if self._is_toml else "an object"
                raise InputError(f"{where}{self._name} is not {kind}, so nothing was changed")
            if key not in value:
                return None
            value = value[key]
        return value

    def set(self, path: Sequence[str], value: object) -> None:
        """None removes the key. An edit stands only if all else still reads as it did."""
        if self.get(path) == value:
            return
        wanted = self.get(())
        _put(wanted, path, value)
        for edited in self._edits(path, value):
            with suppress(ValueError):
                if self._parse(edited) == wanted:
                    self.text = edited
                    return
        raise InputError(f"{self._name} is laid out in a way that cannot be edited safely")

    def _edits(self, path: Sequence[str], value: object) -> Iterator[str]:
        text = self.text
        if not self._is_toml:
            yield jsonc.remove(text, path) if value is None else jsonc.put(text, path, value)
            return
        is_crlf = "\r\n" in text and text.count("\r\n") == text.count("\n")
        # Among dotted keys, a table with a header would swallow the keys that follow it.
        for new_table in (dict, tomlkit.inline_table):
            with suppress(TOMLKitError, ValueError):
                document = tomlkit.parse(text.replace("\r\n", "\n") if is_crlf else text)
                _put(document, path, value, new_table)
                yield tomlkit.dumps(document).replace("\n", "\r\n" if is_crlf else "\n")


def _put(table: Any, path: Sequence[str], value: object, new_table: Any = dict) -> None:
    while path[1:] and path[0] in table:
        table, path = table[path[0]], path[1:]
    if value is None:
        del table[path[0]]
        return
    for key in reversed(path[1:]):
        outer = new_table()
        outer[key] = value
        value = outer
    table[path[0]] = value
