"""All that test selection knows about particular languages and their runners.

A language is a module here with a `RULES`, an instance of a subclass of `rules.Rules`, and a line
in `_MODULES`. Until it has them, a change in it selects everything.

The walk itself follows the code graph of the base commit. That is enough, since a test runs only
unchanged code until it first meets a change. The rules supply what the graph does not say:

| Method | Says |
|---|---|
| `is_test_file` | Which files the runner collects |
| `tests_in` | The ids of the tests that a definition is, or sets up |
| `is_configuration` | Which lock, build and runner files can affect every test |
| `compare` | The leads of one changed file: statements, new and removed names, new tests |
| `data_users` | What finds a data file by convention: snapshots, `testdata`, resources |
| `tests_in_data` | Tests that are written in such a file, as doctests are |
| `follows` | Which edges carry an effect |
| `unwritten_users` | Uses that are plain from a definition: closures, methods called implicitly |
| `hidden_users` | Uses that take a search: fixtures, names in strings, reflection |
| `is_loaded_by` | Which imports are only of types |
| `loaders`, `hidden_loaders` | What loads a file without importing it: packages, set-up files |
| `blind_tests` | Tests that may run any code, such as those that start a process |
| `statement_at`, `kept_results`, `shared_set_up` | Where per-test coverage is blind |
| `runs_on_inheriting` | Which methods run when a class is derived |

Only the first two have no default. Leads are described in `warehouse.selection.leads`.
"""

from functools import cache, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, cast

from warehouse.graph.languages import language_of

if TYPE_CHECKING:
    from warehouse.selection.languages.rules import Rules

# By the family of the graph's language. Each is imported on first use.
_MODULES = {
    "python": "python",
    "script": "script",
    "go": "go",
    "java": "java",
}


@lru_cache(maxsize=1 << 14)
def rules_for(path: str) -> "Rules | None":
    language = language_of(path)
    return _rules(language.family) if language and language.family in _MODULES else None


def all_rules() -> "list[Rules]":
    return [_rules(family) for family in _MODULES]


@cache
def _rules(family: str) -> "Rules":
    return cast("Rules", import_module(f"{__name__}.{_MODULES[family]}").RULES)
