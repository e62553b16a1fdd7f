"""What normalising needs to know of a language.

Kinds and roles are the grammar's. A place is `parent.role`, or `parent.*` for any child.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tree_sitter import Node

from warehouse.verify.normal.terms import Term

Words = frozenset[str]
NONE: Words = frozenset()
NEVER = re.compile(r"(?!)")


def words(text: str) -> Words:
    return frozenset(text.split())


class Binder(NamedTuple):
    """A place that declares variables."""

    # Throughout its scope, from its own name on, or from the end of its declaration.
    visible: Literal["throughout", "at once", "after"]
    in_function: bool = False  # Rather than in the nearest scope.
    keeps_name: bool = False


def binders(places: str, binder: Binder) -> dict[str, Binder]:
    return dict.fromkeys(places.split(), binder)


@dataclass(frozen=True, kw_only=True)
class Spelling:
    """What may be written in more than one way."""

    directives: re.Pattern[str] = NEVER  # Comments that tools act on.
    idle: Words = NONE  # Tokens that say nothing, alone or as `parent.token`.
    lists: Words  # Where even the only comma is idle, if it comes last.
    is_erased: Callable[[Node], bool] = lambda node: False
    respellings: Mapping[str, Callable[[Term, Node], Term]] = field(default_factory=dict)
    primaries: Words  # Expressions that never need brackets.
    slots: Words  # Places that take any expression.
    casts_in_brackets: bool = False
    needs_brackets: Callable[[Term], bool] = lambda brackets: False


@dataclass(frozen=True, kw_only=True)
class Scoping:
    functions: Words
    scopes: Words  # Besides functions.
    binders: Mapping[str, Binder]
    patterns: Words = NONE  # Places through which a binder reaches its names.
    outside: Words = NONE  # Places that do not see the scope which their parent opens.
    members: Words = NONE  # Places of names that are looked up in something else.
    labels: Words = NONE  # Places of names that refer to no declaration.
    unclear: Words = NONE  # Kinds and places in which no name is resolved.
    passing: Words = NONE  # Statements that leave their names to an outer function.
    fixed: re.Pattern[str] = NEVER  # Names that are never renamed.
    names_in_strings: re.Pattern[str] = NEVER
    mirrors: Words = NONE  # Kinds and words by which code can see all of its variables.
    named_values: Words = NONE  # Kinds that take the name of the variable they are given to.
    targets: Words  # Places that are assigned.
    bodies_share_scope: bool = False  # With the parameters of their function.
    shadows_in_scope: bool = False  # Declaring a name again makes another variable.
    hoists_var: bool = False


@dataclass(frozen=True, kw_only=True)
class Flow:
    block: str
    branch: str = "if_statement"
    returning: str = "return_statement"
    exits: Words
    loops: Words
    empty: Words = NONE
    declarations: Words = NONE  # Statements that declare variables. None, without block scopes.
    choice: str = ""  # The conditional expression, if it converts neither of its results.
    opposites: Mapping[str, str] = field(default_factory=dict)  # Operators that negate another.
    overloads_not: bool = False
    has_lifetimes: bool = False  # Something happens where a variable's block ends.
    has_tails: bool = False  # A block's last expression is its value.
    converts: bool = False  # A declared type converts the value that it is given.
    rigid: Words = NONE  # Kinds and words that stop all tidying of their function.


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How a file is divided into declarations."""

    naming: Words  # Places that lead from a declaration to the names it declares.
    wrappers: Words = NONE  # Places that lead from a statement to the declaration in it.
    classes: Words = NONE  # Types whose members are declarations of their own.
    types: Words = NONE  # Types that are compared whole.
    frames: Words = NONE  # Namespaces and conditional compilation.
    prefixes: Words = NONE  # Siblings that belong to the declaration after them.
    imports: Words = NONE
    alternatives: Words = NONE  # Places in an import that each bind a name.
    ambient: re.Pattern[str] = NEVER  # The text of what governs a whole file.
    # The text of imports that can add to what a file sees, but rarely alter it.
    additive: re.Pattern[str] = NEVER
    constructors: re.Pattern[str] = NEVER  # Besides what is named as its class.
    implicit: re.Pattern[str] = NEVER  # Names of what runs without being named.
    triggers: Mapping[str, str] = field(default_factory=dict)  # The keyword that runs each.
    private: re.Pattern[str] = NEVER  # The start of a function that only its own code can call.
    macros: re.Pattern[str] = NEVER  # A macro's name and body.
    loaded: re.Pattern[str] = NEVER  # The start of a definition that runs code as it is loaded.
    reflection: Words = NONE  # Words that look a declaration up by a computed name.
    dispatch: re.Pattern[str] = NEVER  # Code that so picks a method of its own class.
    files_are_scopes: bool = False
    has_globals: bool = False  # Even so, a name that a file does not declare may be another's.
    exports_imports: bool = True
    has_open_types: bool = False  # Any number of blocks may give a type its methods.
    members_are_bare: bool = False
    overloads: bool = False
    reads_in_order: bool = False
    runs_on_loading: bool = True
    renames_only_class: bool = False


class Dialect(NamedTuple):
    family: str
    spelling: Spelling
    scoping: Scoping
    flow: Flow
    layout: Layout
