"""The one repository that a request is about."""

from typing import Annotated

from fastapi import Query

from lorehouse.http.access import Caller
from lorehouse.memory.place import Place
from warehouse.errors import InputError

ONLY_ONE = "Default: the only repository that the caller may see."
RepoQuery = Annotated[str | None, Query(description=ONLY_ONE)]


def one_place(caller: Caller, named: str | None) -> Place:
    if len(repos := caller.repos(named)) != 1:
        raise InputError("name one repository, with `repo`")
    return Place(caller.workspace, repos[0])
