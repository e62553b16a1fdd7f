"""Checks normalising against Python's own parser and compiler, on modules of its library."""

import ast
import io
import os
import random
import symtable
import sysconfig
import tokenize
from pathlib import Path

import pytest

from tests.support.samples import SEED
from tests.support.verifying import subject
from warehouse.verify.normal.sameness import same_once_normalised

FUNCTIONS = int(os.environ.get("LOREHOUSE_TEST_FUNCTIONS", "40"))
MODULES = "argparse difflib tarfile statistics asyncio/base_events email/_header_value_parser"
LOOK_ALIKES = [
    each.split() for each in ("+ - * // % ** & | ^ <<", "== != < <= > >= is in", "and or", "= +=")
] + [["break", "continue", "pass", "return"], ["True", "False", "None"], ["if", "while"]]


@pytest.fixture(scope="module")
def functions():
    found = []
    for module in MODULES.split():
        text = Path(sysconfig.get_path("stdlib"), f"{module}.py").read_text()
        lines = text.splitlines(keepends=True)
        for node in ast.walk(ast.parse(text)):
            is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
            if is_function and node.col_offset <= 4 and 5 < node.end_lineno - node.lineno < 50:
                head = "class A:\n" if node.col_offset else ""
                found.append((node.name, head + "".join(lines[node.lineno - 1 : node.end_lineno])))
    return random.Random(int(SEED)).sample(found, min(FUNCTIONS, len(found)))


def is_proved(name, old, new):
    return same_once_normalised(subject("py", old, name), subject("py", new, name)) is not None


def with_locals_renamed(name, text):
    """Renames those that no inner scope knows, and prints the code in the parser's own style."""
    tree, table = ast.parse(text), symtable.symtable(text, "code", "exec")
    while table.get_name() != name:
        table = table.get_children()[0]
    inner, waiting = set(), list(table.get_children())
    while waiting:
        inner |= set((scope := waiting.pop()).get_identifiers())
        waiting += scope.get_children()
    kept = inner | {getattr(x, "name", None) for x in ast.walk(tree)}
    names = {
        x.get_name()
        for x in table.get_symbols()
        if x.is_local() and not (x.is_parameter() or x.is_imported() or x.get_name() in kept)
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in names:
            node.id = f"renamed{sorted(names).index(node.id)}"
    return ast.unparse(tree)


def mutants(text, chance):
    tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    names = sorted({x.string for x in tokens if x.type == tokenize.NAME})
    body = [
        x
        for x in tokens
        if x.start[0] > 2 and x.type in (tokenize.NAME, tokenize.OP, tokenize.NUMBER)
    ]
    for each in chance.sample(body, min(8, len(body))):
        alike = next((x for x in LOOK_ALIKES if each.string in x), names)
        lines, (row, start) = text.splitlines(keepends=True), each.start
        line = lines[row - 1]
        lines[row - 1] = line[:start] + chance.choice([*alike, ""]) + line[each.end[1] :]
        yield "".join(lines)


def compiled(text):
    """Bytecode numbers its locals, so their names are not in it."""

    def parts(code):
        constants = [parts(x) if hasattr(x, "co_code") else repr(x) for x in code.co_consts]
        return code.co_code, code.co_names, constants

    tree = ast.parse(text)
    for node in ast.walk(tree):
        node.lineno = node.end_lineno = 1
        node.col_offset = node.end_col_offset = 0
    return parts(compile(tree, "code", "exec", optimize=2))


def test_renamed_and_reformatted_functions_are_proved(functions):
    missed = [x for x, text in functions if not is_proved(x, text, with_locals_renamed(x, text))]

    assert len(missed) <= len(functions) // 10, missed


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_no_mutant_is_proved_unless_it_compiles_to_the_same(functions):
    chance, tried = random.Random(int(SEED)), 0
    for name, text in functions:
        for mutant in mutants(text, chance):
            try:
                is_same = compiled(mutant) == compiled(text)
            except SyntaxError:
                continue
            tried += 1
            assert is_same or f"def {name}(" not in mutant or not is_proved(name, text, mutant), (
                mutant
            )
    assert tried > len(functions)
