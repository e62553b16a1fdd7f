"""Python for the differential tests, run by the interpreter that runs the tests."""

import math
import warnings

from tests.support.differential.dialects import Dialect, filled, infix
from warehouse.verify.ir import types

_PARAMS = {
    "a": "int",
    "b": "int",
    "x": "float",
    "p": "bool",
    "s": "str",
    "xs": "list[int]",
    "ys": "list[int]",
}
_SIGNATURE = ", ".join(f"{name}: {kind}" for name, kind in _PARAMS.items())
_FILE = """
LIMIT = 3

def scaled(n, by=2):
    if n < 0:
        raise ValueError
    return n * by

@{functions}
"""
_LIST = "@{$list[int]}"


def _literal(value, kind):
    return f"float('{value}')" if kind == "float" and not math.isfinite(value) else f"({value!r})"


def _run(functions, inputs, folder):
    noted, lines = [], []
    names = {"note": noted.append}
    with warnings.catch_warnings(action="ignore"):
        exec(filled(_FILE, functions="\n".join(each.text for each in functions)), names)
    for function in functions:
        for row in inputs:
            args = {}
            for name, _, text in PYTHON.arguments(row):
                args[name] = eval(text, {}, args)
            noted.clear()
            try:
                result = names[function.name](**args)
                result = [ord(each) for each in result] if isinstance(result, str) else result
            except Exception as error:
                result = f"!{type(error).__name__}"
            lines.append(f"{result};{args['xs']};{args['ys']};{noted}")
    return "\n".join(lines)


def _of_any_number(kind):
    one, two = f"@{{{kind}#1}}", f"@{{{kind}#2}}"
    return [
        infix(kind, "+ -"),
        infix(kind, "// %"),
        infix(kind, "+ - // %", "int"),
        (f"(-{one})", f"(0 - {one})", f"abs({one})", f"({one} * 0)", f"({one} * 3)"),
        (f"max({one}, {two})", f"min({one}, {two})", f"max({two}, {one})"),
        (*infix(kind, "and or"), f"({one} if @{{bool}} else {two})"),
    ]


PYTHON = Dialect(
    suffix="py",
    types={
        "int": types.INTEGER,
        "float": types.FLOAT64,
        "bool": types.BOOL,
        "str": types.Text(21),
        "list[int]": types.Array(types.INTEGER),
    },
    params=_PARAMS,
    results=("int", "int", "int", "float", "bool", "str"),
    literal=_literal,
    function=f"def @{{name}}({_SIGNATURE}):\n    @{{block}}\n    return @{{result}}",
    declaration="@{name} = @{value}",
    file=_FILE,
    expressions={
        "int": [
            *_of_any_number("int"),
            infix("int", "& | ^"),
            ("(@{int} >> 1)", "(@{int} // 2)", "(~@{int})", "(@{int} + @{bool})"),
            (f"{_LIST}[@{{int}} % 5 - 2]", f"{_LIST}[-1]", f"len({_LIST})", f"{_LIST}.pop()"),
            (f"sum({_LIST})", f"max({_LIST})", f"sum({_LIST}[1:-1])"),
            (f"sum(n + 1 for n in {_LIST} if n > 1)", f"len([n for n in {_LIST} if n])"),
            ("scaled(@{int})", "scaled(by=3, n=@{int})", "LIMIT"),
            ("int(@{float})", "round(@{float})", "len(@{str})"),
        ],
        "float": [
            *_of_any_number("float"),
            infix("float", "* /"),
            ("(@{int} / @{int})", "(float(@{int}) / @{int})"),
        ],
        "bool": [
            *(infix(kind, "< <= > >= == !=") for kind in ("int", "float", "str")),
            infix("int", "< == >=", "float"),
            ("(@{int} < @{int} < @{int})", "((@{int} < @{int}) < @{int})"),
            infix("bool", "and or & ^"),
            ("(not @{int})", "(not @{float})", "(not @{str})", f"(not {_LIST})"),
            (f"(@{{int}} in {_LIST})", f"any({_LIST})", f"all({_LIST})", "(xs is ys)"),
            ("(@{str} in @{str})", "@{str}.startswith(@{str})", "@{str}.endswith(@{str})"),
        ],
        "str": [
            infix("str", "+ or and"),
            ("@{str}[@{int} % 3 - 1:]", "@{str}[:@{int}]", "@{str}[-1]", "@{str}.upper()"),
            ("str(@{int})", "('%s' % @{bool})", "'<{}>'.format(@{float})"),
        ],
    },
    statements=(
        "@{=result} = @{result}",
        tuple(f"@{{=int}} {each}= @{{int}}" for each in ("+", "-", "//")),
        "@{=int}, @{=int} = @{int}, @{int}",
        (f"{_LIST}[@{{int}} % 3] = @{{int}}", f"{_LIST}[@{{int}} % 3] += @{{int}}"),
        "note(@{int})",
        ("if @{bool}: return @{result}", "if @{bool}: raise KeyError", "assert @{bool}"),
        (
            "if @{bool}:\n    @{block}\nelse:\n    @{block}",
            "if not @{bool}:\n    @{block#2}\nelse:\n    @{block#1}",
        ),
        tuple(
            f"for @{{new int}} in {each}:\n    @{{loop}}{end}"
            for each in ("range(3)", "range(@{int} % 4, 0, -1)", _LIST, f"reversed({_LIST})")
            for end in ("", "\nelse:\n    @{block}")
        ),
        tuple(
            f"try:\n    @{{block}}\n{clause}:\n    @{{block}}"
            for clause in ("except ArithmeticError", "except LookupError", "finally")
        ),
    ),
    in_loops=(("if @{bool}: break", "if @{bool}: continue"),),
    run=_run,
)
