"""Edits of any Python source: faults that may crash it, and edits that keep its behaviour."""

import ast
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

Splice = tuple[int, int, str]  # The bytes from one offset to another, and what replaces them.
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Return, ast.Raise)


class Edit(NamedTuple):
    kind: str
    path: str
    line: int
    function: range  # The lines of the innermost one around it; empty outside any.
    splices: tuple[Splice, ...]
    imports: str = ""

    def meets(self, other: "Edit") -> bool:
        pairs = ((a, b) for a in self.splices for b in other.splices)
        return self.path == other.path and any(a[0] <= b[1] and b[0] <= a[1] for a, b in pairs)


class Source:
    def __init__(self, path: str, text: bytes) -> None:
        self.path, self.text, self.tree = path, text, ast.parse(text)
        self._starts = [0, *accumulate(map(len, text.splitlines(keepends=True)))]

    def edited(self, edits: list[Edit]) -> bytes:
        own = [each for each in edits if each.path == self.path]
        splices = [splice for each in own for splice in each.splices]
        body = [x for x in self.tree.body if getattr(x, "module", "") != "__future__"]
        top = self._starts[_first_line(next(x for x in body if not _is_docstring(x))) - 1]
        if modules := sorted({each.imports for each in own} - {""}):
            splices.append((top, top, "".join(f"import {each}\n" for each in modules)))
        text = self.text
        for start, end, new in sorted(splices, reverse=True):
            text = text[:start] + new.encode() + text[end:]
        return text

    def faults(self) -> list[Edit]:
        return list(self._edits(self._faults))

    def harmless(self) -> list[Edit]:
        return [each for each in self._edits(self._harmless) if each.function]

    def _edits(self, rule) -> Iterator[Edit]:
        pending = [(self.tree, range(0))]
        while pending:
            node, around = pending.pop()
            if isinstance(node, FUNCTIONS):
                around = range(node.lineno, node.end_lineno + 1)
            if not _is_docstring(node) and not isinstance(node, ast.JoinedStr):
                for kind, *splices in rule(node):
                    imports = {"logging": "logging", "switch": "os"}.get(kind, "")
                    yield Edit(kind, self.path, node.lineno, around, tuple(splices), imports)
                pending += ((child, around) for child in ast.iter_child_nodes(node))

    def _faults(self, node):
        match node:
            case ast.If(test=test, orelse=orelse):
                yield "negated condition", *self._wrap(test, "not (", ")")
                if not orelse and self._begins_with(node, b"if "):
                    yield "lost guard", self._removal(node)
            case ast.Return(value=ast.expr()):
                yield "lost return", (self._start(node), self._start(node) + len("return "), "")
            case ast.Assign() | ast.AugAssign() | ast.Expr():
                yield "lost statement", self._removal(node)
            case ast.Constant(value=int(value)) if not isinstance(value, bool):
                yield "off by one", self._replace(node, str(value + 1))
            case ast.Constant(value=str(value)) if value.isidentifier():
                yield "wrong key", self._replace(node, repr(f"{value}s"))
            case ast.Attribute(ctx=ast.Store()):
                yield "renamed field", self._after(node, "_value")
            case ast.Call(args=[first, second, *_]):
                one, other = ast.unparse(first), ast.unparse(second)
                yield "swapped arguments", self._replace(first, other), self._replace(second, one)
            case ast.Call(args=[only], keywords=[]):
                yield "lost conversion", self._replace(node, f"({ast.unparse(only)})")
            case ast.BoolOp(values=[_, *rest], op=op):
                joint = " and " if isinstance(op, ast.And) else " or "
                kept = joint.join(f"({ast.unparse(each)})" for each in rest)
                yield "lost check", self._replace(node, kept)
            case ast.List(elts=[], ctx=ast.Load()) | ast.Dict(keys=[]):
                yield "wrong initial value", self._replace(node, "None")

    def _harmless(self, node):
        start = self._start(node) if hasattr(node, "lineno") else 0
        newline = "\n" + " " * getattr(node, "col_offset", 0)
        if isinstance(node, SIMPLE) and self._has_its_own_lines(node):
            yield "comment", self._after(node, "  # As documented.")
            log = 'logging.getLogger(__name__).debug("step %d", 1)'
            yield "logging", (start, start, log + newline)
            switch = f'if os.environ.get("COUNT_STEPS"):{newline}    os.write(2, b"."){newline}'
            yield "switch", (start, start, switch)
        match node:
            case ast.Return(value=ast.expr()) if self._has_its_own_lines(node):
                name = f"outcome{node.lineno}"
                first = (start, start + len("return"), f"{name} =")
                yield "named result", first, self._after(node, f"{newline}return {name}")
            case ast.If(test=test) if self._begins_with(node, b"if "):
                yield "equivalent", *self._wrap(test, "bool(", ")")
                if self._start(test) == start + 3 and self.text[self._end(test) :][:1] == b":":
                    name = f"applies{node.lineno}"
                    first = (start, start + len("if"), f"{name} =")
                    yield "named condition", first, self._after(test, f"{newline}if {name}")
            case ast.Compare(left=left, ops=[ast.Is()], comparators=[ast.Constant() as right]):
                yield "equivalent", self._replace(node, f"{right.value} is ({ast.unparse(left)})")
            case ast.List(elts=[], ctx=ast.Load()):
                yield "equivalent", self._replace(node, "list()")
            case ast.Assign(value=ast.Call() as value):
                yield "formatting", *self._wrap(value, f"({newline}    ", f"{newline})")
            case ast.FunctionDef():
                for names in _locals(node):
                    yield "renamed variable", *(self._after(each, "_now") for each in names)

    def _start(self, node) -> int:
        return self._starts[node.lineno - 1] + node.col_offset

    def _end(self, node) -> int:
        return self._starts[node.end_lineno - 1] + node.end_col_offset

    def _replace(self, node, text: str) -> Splice:
        return self._start(node), self._end(node), text

    def _removal(self, node) -> Splice:
        return self._starts[node.lineno - 1], self._starts[node.end_lineno], ""

    def _after(self, node, text: str) -> Splice:
        return self._end(node), self._end(node), text

    def _wrap(self, node, before: str, after: str) -> tuple[Splice, Splice]:
        return (self._start(node), self._start(node), before), self._after(node, after)

    def _begins_with(self, node, word: bytes) -> bool:
        return self.text.startswith(word, self._start(node))

    def _has_its_own_lines(self, node) -> bool:
        before = self.text[self._starts[node.lineno - 1] : self._start(node)]
        return not (before + self.text[self._end(node) : self._starts[node.end_lineno]]).strip()


def _locals(function: ast.FunctionDef) -> Iterator[list[ast.Name]]:
    """Every use of each variable, in a function simple enough for renaming to be safe."""
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    tricky = (*FUNCTIONS, ast.Lambda, ast.ClassDef, ast.Global, ast.Nonlocal, ast.JoinedStr)
    if not any(isinstance(node, tricky) for node in nodes):
        names = [node for node in nodes if isinstance(node, ast.Name)]
        given = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
        for name in sorted({x.id for x in names if isinstance(x.ctx, ast.Store)} - given):
            yield [each for each in names if each.id == name]


def _first_line(node) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def _is_docstring(node) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
