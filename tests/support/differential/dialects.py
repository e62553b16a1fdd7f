"""A language as the generator sees it: typed templates, and a way to run what they make.

A template is source text with holes:

    @{int}       an expression of the type named `int`; @{result} is of the function's result type
    @{=int}      a variable of that type that may be assigned
    @{$int}      any variable of that type, and @{'int} a literal
    @{block}     statements, alone on their line; in @{loop}, `in_loops` may be among them
    @{new int}   a fresh name, which the template's blocks may read; @{new} alone is not read

A hole that is written twice is filled twice, but for a fresh name. @{int#2} is the second @{int}
of the template, or of the one that it replaces.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple


class Function(NamedTuple):
    name: str
    result: str  # The name of its type.
    text: str


class Alias(NamedTuple):
    """An argument that is the same object as an earlier one."""

    of: str


@dataclass(frozen=True, kw_only=True)
class Dialect:
    suffix: str
    types: dict  # The IR's type for each name.
    params: dict  # The name of each one's type. All functions have these, and share their inputs.
    results: tuple  # The types that functions return and locals have. Repeat one to favour it.
    # (value, name of its type) -> an expression. A value is a bool, int or float, a str of units,
    # a list for an array, or a dict for a record. Only arguments are lists and dicts.
    literal: Callable
    function: str  # With @{name}, @{type}, @{block} and @{result}.
    declaration: str  # Of a local, with @{name}, @{type} and @{value}.
    file: str  # What is verified: helpers and types, and @{functions}.
    # Templates for each type. A tuple holds look-alikes, equal or nearly so, which mutants swap.
    expressions: dict
    statements: tuple
    in_loops: tuple = ()
    records: dict = field(default_factory=dict)  # For each record's type, those of its fields.
    may_alias: bool = True
    note: str = "note"  # An outside function of one argument, which only the runner defines.
    # (functions, inputs, folder) -> what one run of the real thing prints: for each function, for
    # each input, a line such as `7 ; [1,2] ; [3,0.5] ; [9]`. First comes the result, or `!Class`
    # for an exception, or `?` for undefined behaviour. Then each array and record parameter as it
    # was left, then what was noted. A string is a list of its units, and a float any exact form.
    run: Callable

    def arguments(self, row):
        """(name, type, expression) for each parameter, to be declared afresh for each call."""
        for name, kind in self.params.items():
            value = row[name]
            yield name, kind, value.of if isinstance(value, Alias) else self.literal(value, kind)


def filled(template, **texts):
    for name, text in texts.items():
        template = template.replace(f"@{{{name}}}", text)
    return template


def infix(left, operators, right=None):
    """Look-alikes such as `(@{int} < @{int})`, one for each of the operators."""
    return tuple(f"(@{{{left}}} {each} @{{{right or left}}})" for each in operators.split())
