"""Facts that only a framework's conventions reveal."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from warehouse.graph.facts import Reference
from warehouse.graph.frameworks import (
    django,
    environment,
    go_clients,
    java_clients,
    models,
    nextjs,
    prisma,
    python_clients,
    script_clients,
    spring,
)
from warehouse.graph.frameworks.express import Express
from warehouse.graph.frameworks.fastapi import FastApi
from warehouse.graph.frameworks.flask import Flask
from warehouse.graph.frameworks.gin import Gin
from warehouse.graph.frameworks.net_http import NetHttp
from warehouse.graph.frameworks.parts import encode_parts
from warehouse.graph.frameworks.scan import Scan
from warehouse.graph.languages import language_of
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File

FACT_TABLES = ("route_parts", "http_calls", "models", "model_fields", "env_vars")


class Finder(NamedTuple):
    family: str
    find: Callable[[Scan], None]
    names: frozenset[str] = frozenset()  # Of the calls that it asks the scan for.


FINDERS = (
    Finder("python", Flask.find, Flask.names),
    Finder("python", FastApi.find, FastApi.names),
    Finder("python", django.find_routes, django.NAMES),
    Finder("python", models.find_models, models.NAMES),
    Finder("python", environment.find_in_python, environment.PYTHON_NAMES),
    Finder("python", python_clients.find_calls, python_clients.NAMES),
    Finder("go", Gin.find, Gin.names),
    Finder("go", NetHttp.find, NetHttp.names),
    Finder("go", environment.find_in_go, environment.GO_NAMES),
    Finder("go", go_clients.find_calls, go_clients.NAMES),
    Finder("script", Express.find, Express.names),
    Finder("script", nextjs.find_routes),
    Finder("script", environment.find_in_script, environment.SCRIPT_NAMES),
    Finder("script", script_clients.find_calls, script_clients.NAMES),
    Finder("java", spring.find_routes, spring.NAMES),
    Finder("java", environment.find_in_java, environment.JAVA_NAMES),
    Finder("java", java_clients.find_calls, java_clients.NAMES),
    Finder("prisma", prisma.find_models),
    Finder("prisma", environment.find_in_prisma, environment.SCRIPT_NAMES),
)


def facts_in(
    linker: Linker, file: File, references: list[Reference]
) -> dict[str, list[tuple[Any, ...]]]:
    """One file's rows for each of `FACT_TABLES`."""
    language = language_of(file.path)
    finders, names = _finders_for(language.family if language else "")
    scan = Scan(linker, file, references, names)
    for finder in finders:
        with suppress(RecursionError):
            finder.find(scan)
    if scan.parts:
        scan.rows["route_parts"].append((file.path, encode_parts(scan.parts)))
    return {table: list(dict.fromkeys(rows)) for table, rows in scan.rows.items()}


@cache
def _finders_for(family: str) -> tuple[list[Finder], frozenset[str]]:
    finders = [each for each in FINDERS if each.family == family]
    return finders, frozenset(name for each in finders for name in each.names)
