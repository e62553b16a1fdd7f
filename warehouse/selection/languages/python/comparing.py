"""The leads of one changed Python file."""

import builtins
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from tree_sitter import Node

from warehouse.graph.syntax import text_of
from warehouse.selection.code import Code, Defined
from warehouse.selection.languages.python import names, users
from warehouse.selection.languages.python.bodies import (
    Sides,
    changed_lines,
    header,
    paired_blocks,
)
from warehouse.selection.languages.python.classes import Classes
from warehouse.selection.languages.python.suite import Suite, is_conftest
from warehouse.selection.languages.python.syntax import (
    DEFINITIONS,
    IMPORTS,
    bare,
    decorator_name,
    decorators,
    docstring,
    field,
    imported,
    is_plain,
    is_special,
    lines_of,
    parse,
    statements,
)
from warehouse.selection.leads import FileChange, Lead, Loads, Runs, Tests, Used

_FOR_TYPES_ONLY = re.compile(r"if (\w+\.)?TYPE_CHECKING:")
_PURE_CALLS = re.compile(
    r"re\.(compile|escape)|frozenset|set|dict|list|tuple|object|len|range|sorted|str|int|float"
    r"|(\w+\.)?(TypeVar|ParamSpec|NewType|namedtuple|getLogger|timedelta|field|auto|Decimal)"
    r"|.*[\"']\.\w+"
)


def compare(code: Code, change: FileChange) -> Iterator[Lead]:
    path, suite = change.path, code.kept(Suite)
    if path.endswith(".pyi"):
        return
    if change.old is None or change.new is None:
        yield from _whole_file(code, change)
    elif _may_not_compile(change.old, change.new):
        yield Loads(path, "changed, and may not compile")
        for each in code.definitions(path).values():
            yield Runs(path, each.start_line, each.end_line, "may have changed", each.key)
    else:
        comparison = _Comparison(code, path, change.old, change.new)
        leads = list(comparison.scope(parse(change.old), parse(change.new), None))
        yield from leads
        if comparison.runs_at_import and not suite.is_test_file(path):
            yield from names.one_importing_test(code, path)


def _whole_file(code: Code, change: FileChange) -> Iterator[Lead]:
    path = change.path
    yield Loads(path, "was removed" if change.new is None else "is new")
    if change.new is None:
        yield from (Used(path, key, "was removed") for key in code.definitions(path))
        return
    if path.rpartition("/")[2].startswith("test") and "def test" in change.new:
        yield Tests(path, "is new")
    yield from names.new_module(code, path)


def _may_not_compile(old: str, new: str) -> bool:
    """Our parser forgives mistakes that Python does not. Compiling runs none of the code."""
    return parse(old).has_error or parse(new).has_error or (not _compiles(new) and _compiles(old))


def _compiles(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "<changed>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


class _Comparison:
    def __init__(self, code: Code, path: str, old: str, new: str) -> None:
        self.runs_at_import = False  # Whether any changed code does.
        self._code = code
        self._path = path
        self._old, self._new = old, new
        self._sides = Sides(old, new)
        self._suite = code.kept(Suite)

    def scope(self, old: Node, new: Node, within: Defined | None) -> Iterator[Lead]:
        """The body of a module or class, or a block of it."""
        before, after = _bindings(statements(old)), _bindings(statements(new))
        if docstring(old) != docstring(new) and not within:
            yield from names.changed_docstring(self._code, self._path, None, old, new)
        if self._is_reordered(before, after, within):
            yield self._everything_in(within, "has its statements in another order")
        for name in {**before, **after}:
            was, now = before.get(name, []), after.get(name, [])
            if [each.text for each in was] == [each.text for each in now]:
                continue
            if not name:
                yield from self._effects(was, now, within)
            elif any(each.type in IMPORTS for each in (*was, *now)):
                yield from self._import(name, was, now, within)
            elif len(was) == len(now):
                for a, b in zip(was, now, strict=True):
                    yield from self._definition(name, a, b, within)
            else:
                yield from self._replaced(name, was, now, within)

    def _is_reordered(
        self, before: dict[str, list[Node]], after: dict[str, list[Node]], within: Defined | None
    ) -> bool:
        """Moving a plain function is harmless. A field's place, or a name's first use, is not."""

        def order(bindings: dict[str, list[Node]]) -> list[str]:
            places = [
                (each.start_byte, name)
                for name, nodes in bindings.items()
                for each in nodes
                if len(before.get(name, ())) == len(after.get(name, ()))
                and each.type not in IMPORTS
            ]
            return [name for _, name in sorted(places)]

        old, new = order(before), order(after)
        if old == new:
            return False
        eager = {word for nodes in after.values() for x in nodes for word in _eager_names(x)}
        free = {
            name
            for name, nodes in after.items()
            if all(each.type == "function_definition" for each in nodes) and name not in eager
        }
        return [x for x in old if x not in free] != [x for x in new if x not in free]

    def _everything_in(self, within: Defined | None, how: str) -> Lead:
        self.runs_at_import = True
        return Used(self._path, within.key, how) if within else Loads(self._path, how)

    def _effects(self, was: list[Node], now: list[Node], within: Defined | None) -> Iterator[Lead]:
        """Statements that bind no one name, such as calls, loops and conditions."""
        for start, stop, new_start, new_stop in self._sides.edits(was, now):
            pairs = list(zip(was[start:stop], now[new_start:new_stop], strict=False))
            blocks = [paired_blocks(self._sides, a, b) for a, b in pairs]
            is_paired = stop - start == new_stop - new_start and all(blocks)
            if is_paired and all(a.type in ("if_statement", "try_statement") for a, _ in pairs):
                for a, b in (pair for each in blocks for pair in each or ()):
                    if not (
                        a.parent and _FOR_TYPES_ONLY.match(text_of(a.parent)) and _imports(a, b)
                    ):
                        yield from self.scope(a, b, within)
            else:
                yield Loads(self._path, "changed in code that runs on import")

    def _import(
        self, name: str, was: list[Node], now: list[Node], within: Defined | None
    ) -> Iterator[Lead]:
        before, after = ([_source(name, each) for each in side] for side in (was, now))
        if before == after:
            return
        self.runs_at_import = True
        fresh = [source for source in after if source not in before]
        if within or not all(self._is_safe_import(*source) for source in fresh):
            yield Loads(self._path, f"imports {name} anew, which may fail")
        if was and not now and not self._is_idle_import(name, *before[0]):
            yield Loads(self._path, f"no longer imports {name}")
        yield from self._rebound(name.partition(".")[0], is_gone=not now, is_new=not was)

    def _is_safe_import(self, module: str, name: str) -> bool:
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names:
            return module != "__future__"
        return bool(name) and names.already_provides(self._code, self._path, module, name)

    def _is_idle_import(self, bound: str, module: str, name: str) -> bool:
        """One that the file never used was there for its effects, or for other files."""
        is_library = module.partition(".")[0] in sys.stdlib_module_names
        return is_library or len(re.findall(rf"\b{re.escape(bound)}\b", self._old)) > 1

    def _rebound(self, name: str, *, is_gone: bool, is_new: bool) -> Iterator[Lead]:
        yield from names.rebound(self._code, self._path, name, is_gone=is_gone, is_new=is_new)
        if is_gone and name in self._eager_names - self._bound_names:
            yield Loads(self._path, f"still needs {name}, which was removed")
        if self._suite.is_test_file(self._path) and not is_gone and name.lower().startswith("test"):
            yield Tests(self._path, f"has the new test {name}")

    def _definition(
        self, name: str, was: Node, now: Node, within: Defined | None
    ) -> Iterator[Lead]:
        old, new = bare(was), bare(now)
        defined = self._defined(name, old, within)
        if not defined or old.type != new.type:
            if self._sides.differ([was], [now]):
                yield from self._replaced(name, [was], [now], within)
            return
        if old.type not in DEFINITIONS:
            if self._sides.differ([was], [now]):
                yield from self._changed_binding(defined, [was, now], within)
            return
        if self._sides.differ(header(was), header(now)):
            yield from self._changed_binding(defined, [was, now], within)
        before, after = (each.child_by_field_name("body") or each for each in (old, new))
        if docstring(before) != docstring(after):
            yield from names.changed_docstring(self._code, self._path, defined, before, after)
        if old.type == "class_definition":
            yield from self.scope(before, after, defined)
            return
        for first, last in changed_lines(self._sides, old, new):
            yield Runs(self._path, first, last, "changed")
            yield from (Tests(test, "changed") for test in self._suite.tests_in(defined))
            if not statements(before) or lines_of(before)[0] == defined.line:
                yield Used(self._path, defined.key, "changed")  # No line of its own runs.

    def _changed_binding(
        self, defined: Defined, nodes: Sequence[Node], within: Defined | None, how: str = "changed"
    ) -> Iterator[Lead]:
        """A value, or what comes before a body: decorators, parameters and bases."""
        self.runs_at_import = True
        marks = [decorators(bare(each)) for each in nodes]
        is_unread = marks[0] == marks[-1] and all(map(is_plain, marks[0]))
        is_ordinary = (
            defined.is_function and not self._suite.fixture(defined) and not defined.is_test
        )
        is_cached = any("cache" in each for each in marks[0])
        only_calls = len(nodes) == 2 and is_ordinary and is_unread and not is_cached
        yield Used(self._path, defined.key, how, only_calls)
        if defined.is_function:
            yield Runs(self._path, defined.line, defined.end_line, how, defined.key)
        is_protocol = within and not defined.is_function and is_special(defined.name)
        if is_protocol or (defined.is_class and len(nodes) == 2):
            yield Loads(self._path, f"changed in how {defined.key} is made")
        if defined.name == "__all__":
            yield from names.star_importers(self._code, self._path)
        elif within and not defined.is_function and names.reads_its_fields(self._code, within):
            yield Used(self._path, within.key, f"has {defined.name}, which {how}")
        yield from self._effects_of(nodes[0], nodes[-1], within)

    def _effects_of(self, was: Node | None, now: Node, within: Defined | None) -> Iterator[Lead]:
        """What evaluating a definition may do, apart from binding its name."""
        before = set(_calls(was)) if was and was != now else set()
        changed = before ^ set(_calls(now))
        if any(not _PURE_CALLS.fullmatch(callee) for callee, _ in changed):
            yield Loads(self._path, "changed in a call that runs on import")
        marks = [set(decorators(bare(each))) if each else set() for each in (was, now)]
        if was == now:
            marks[0] = set()
        if any(users.may_register(self._code, each) for each in marks[0] ^ marks[1]):
            yield Loads(self._path, "changed in a decorator that runs on import")
        if any(decorator_name(each).endswith("fixture") for each in marks[0] ^ marks[1]):
            yield Loads(self._path, "has a fixture that is declared anew")
        if set(_eager_names(now)) - self._bound_names - (set(_eager_names(was)) if was else set()):
            yield Loads(self._path, "uses a name that it may not have")

    def _replaced(
        self, name: str, was: list[Node], now: list[Node], within: Defined | None
    ) -> Iterator[Lead]:
        self.runs_at_import = True
        for each in was:
            if defined := self._defined(name, bare(each), within):
                how = "changed" if now else "was removed"
                yield from self._changed_binding(defined, [each], within, how)
        for each in now:
            yield from self._effects_of(None, each, within)
            yield from self._new_tests(name, bare(each), within)
        if within and not now and self._suite.is_named_as("functions", name):
            # The ids under which they inherited it are gone.
            heirs = (each.path for each in self._code.kept(Classes).heirs(within))
            files = filter(self._suite.is_test_file, heirs)
            yield from (Tests(path, f"inherited {name}, which was removed") for path in files)
        if within and now:
            is_field = bare(now[0]).type not in DEFINITIONS
            if is_field and is_special(name):
                yield Loads(self._path, f"changed in how {within.key} is made")
            yield from names.new_member(self._code, within, name, is_field)
        elif not within:
            yield from self._rebound(name, is_gone=not now, is_new=not was)

    def _new_tests(self, name: str, new: Node, within: Defined | None) -> Iterator[Lead]:
        kind = {"function_definition": "function", "class_definition": "class"}.get(new.type, "")
        key = f"{within.key}.{name}" if within else name
        is_test_file = self._suite.is_test_file(self._path)
        if kind == "class" and is_test_file:
            yield Tests(self._path, f"has the new class {name}")
        elif name.startswith("pytest_") and is_conftest(self._path):
            yield Loads(self._path, f"has the new hook {name}")
        elif kind != "class":
            defined = Defined(self._path, key, name, kind, key[: -len(name) - 1], 0, 0, 0, False)
            yield from (Tests(test, "is new") for test in self._suite.tests_in(defined))
        if kind == "class" and new.child_by_field_name("superclasses"):
            yield from names.new_subclass(self._code, self._path, new)

    def _defined(self, name: str, old: Node, within: Defined | None) -> Defined | None:
        parent, line = within.key if within else "", lines_of(old)[0]
        known = self._code.definitions(self._path).values()
        namesakes = [each for each in known if (each.name, each.parent) == (name, parent)]
        here = (each for each in namesakes if each.start_line <= line <= each.end_line)
        return next(here, namesakes[0] if namesakes else None)

    @cached_property
    def _eager_names(self) -> set[str]:
        return {name for each in statements(parse(self._new)) for name in _eager_names(each, True)}

    @cached_property
    def _bound_names(self) -> set[str]:
        """Generously: all that the new text binds outside functions, and the builtins."""
        found = {*dir(builtins), "__file__"}
        pending = [parse(self._new)]
        while pending:
            node = pending.pop()
            found.update(name.partition(".")[0] for name in _names_bound(node))
            if node.type in ("for_in_clause", "for_statement", "assignment"):
                found.update(re.findall(r"\w+", field(node, "left")))
            if node.type not in ("function_definition", *IMPORTS):
                pending += node.named_children
        return found


def _bindings(block: list[Node]) -> dict[str, list[Node]]:
    """Statements by the name that they bind; "" for any that do something else."""
    found = defaultdict(list)
    for statement in block:
        if bare(statement).type not in ("pass_statement", "ellipsis"):
            for name in _names_bound(bare(statement)) or [""]:
                found[name].append(statement)
    return dict(found)


def _names_bound(node: Node) -> list[str]:
    if node.type in IMPORTS:
        return list(imported(node))
    if node.type in DEFINITIONS:
        return [field(node, "name")]
    names = []
    value: Node | None = node
    while value and value.type in ("assignment", "augmented_assignment"):
        names.append(field(value, "left"))
        value = value.child_by_field_name("right")
    return names if all(name.isidentifier() for name in names) else []


def _source(name: str, statement: Node) -> tuple[str, str]:
    return imported(statement)[name] if statement.type in IMPORTS else (text_of(statement), "")


def _imports(*blocks: Node) -> bool:
    is_first = all(x.parent and x.parent.child_by_field_name("consequence") == x for x in blocks)
    return is_first and all(x.type in IMPORTS for block in blocks for x in statements(block))


def _eager(statement: Node, whole: bool = False) -> Iterator[Node]:
    """The nodes that are evaluated as a statement runs; with `whole`, in class bodies too."""
    pending = [statement]
    while pending:
        node = pending.pop()
        yield node
        skipped = [
            node.child_by_field_name(x) for x in ("name", "attribute", "type", "return_type")
        ]
        if node.type in ("function_definition", "lambda") or (
            node.type in DEFINITIONS and not whole
        ):
            skipped.append(node.child_by_field_name("body"))
        if node.type not in IMPORTS:
            is_list = node.type in ("parameters", "lambda_parameters")
            children = node.named_children
            pending += (
                x for x in children if x not in skipped and (not is_list or b"=" in (x.text or b""))
            )


def _eager_names(statement: Node, whole: bool = False) -> Iterator[str]:
    return (text_of(each) for each in _eager(statement, whole) if each.type == "identifier")


def _calls(statement: Node) -> Iterator[tuple[str, str]]:
    """Each callee with its whole call, decorators apart."""
    for node in _eager(bare(statement)):
        if node.type == "call":
            yield field(node, "function"), "".join(text_of(node).split())
