"""Go for the differential tests."""

import os
import shutil

from tests.peers.programs import conda, run
from tests.support.differential.dialects import Dialect, filled, infix
from warehouse.verify.ir import types

_PARAMS = {"a": "int", "b": "int", "c": "int8", "d": "uint32", "p": "bool", "xs": "[]int"}
_SIGNATURE = ", ".join(f"{name} {kind}" for name, kind in _PARAMS.items())
_WHOLE = ("int", "int8", "uint32")
_FILE = """package main

func both(n int) (low, high int) { low, high = n&7, n>>3; return }
func low(n int) int { x, _ := both(n); return x }
@{functions}
"""
_DRIVER = """package main

import ("fmt"; "strings")

var reasons = []string{"out of range", "integer divide by zero", "negative shift amount"}
func try(xs []int, call func() any) {
    defer func() {
        if r := recover(); r != nil {
            for _, why := range reasons {
                if strings.Contains(fmt.Sprint(r), why) { fmt.Print("!panic: ", why) }
            }
        }
        fmt.Println(";", xs, ";")
    }()
    fmt.Print(call())
}
func main() {
    for _, f := range []func(@{signature}) any{@{calls}} {
        @{rows}
    }
}
"""


def _literal(value, kind):
    if kind == "[]int":
        return f"[]int{{{', '.join(map(str, value))}}}"
    # Through a call, since the compiler rejects a constant that overflows.
    return f"as{kind}({str(value).lower()})"


def _run(functions, inputs, folder):
    names = ", ".join(_PARAMS)
    rows = (
        f"{{ {''.join(f'{name} := {text}; ' for name, _, text in GO.arguments(row))}"
        f"try(xs, func() any {{ return f({names}) }}) }}\n"
        for row in inputs
    )
    calls = (f"func({_SIGNATURE}) any {{ return {x.name}({names}) }}" for x in functions)
    driver = filled(_DRIVER, signature=_SIGNATURE, calls=", ".join(calls), rows="".join(rows))
    (folder / "main.go").write_text(driver)
    (folder / "code.go").write_text(filled(GO.file, functions="\n".join(x.text for x in functions)))
    go = shutil.which("go") or conda("go-nocgo") / "go"
    return run(go, "run", "main.go", "code.go", cwd=folder, env=os.environ | {"CGO_ENABLED": "0"})


def _of_whole(kind):
    one = f"@{{{kind}#1}}"
    return [
        infix(kind, "+ - *"),
        infix(kind, "/ %"),
        infix(kind, "& | ^ &^"),
        infix(kind, "<< >>", "int8"),
        (f"({one} / 2)", f"({one} >> 1)", f"({one} % 2)", f"({one} & 1)", f"({one} * (7 / 2))"),
        (f"(-{one})", f"(^{one})", f"min({one}, @{{{kind}#2}})"),
        tuple(f"{kind}(@{{{other}}})" for other in _WHOLE if other != kind),
    ]


GO = Dialect(
    suffix="go",
    types={
        "int": types.INT64,
        "int8": types.INT8,
        "uint32": types.UINT32,
        "bool": types.BOOL,
        "[]int": types.Array(types.INT64),
    },
    params=_PARAMS,
    results=("int", "int", "int8", "uint32", "bool"),
    literal=_literal,
    function=f"func @{{name}}({_SIGNATURE}) @{{type}} {{\n@{{block}}\nreturn @{{result}}\n}}",
    declaration="var @{name} @{type} = @{value}; _ = @{name}",
    file=_FILE + "".join(f"func as{x}(x {x}) {x} {{ return x }}\n" for x in (*_WHOLE, "bool")),
    expressions={
        **{kind: _of_whole(kind) for kind in _WHOLE},
        "int": [*_of_whole("int"), ("xs[@{int}&3]", "low(@{int})", "(a + len(xs))")],
        "bool": [*(infix(x, "< <= > >= == !=") for x in _WHOLE), infix("bool", "&& || ==")],
    },
    statements=(
        "@{=result} = @{result}",
        tuple(f"@{{=int}} {op}= @{{int}}" for op in "+-*/"),
        ("a, b = b, a+b", "a = b; b = a+b", "a, b = both(@{int})"),
        ("xs[@{int}&3] = @{int}", "xs[@{int}&3] += @{int}"),
        "if @{bool} { return @{result} }",
        (
            "if @{bool} {\n    @{block}\n} else {\n    @{block}\n}",
            "if a := b; @{bool} {\n    _ = a\n    @{block}\n}",
        ),
        "for _, @{new int} := range xs {\n    _ = @{new int}\n    @{loop}\n}",
        tuple(
            f"switch @{{int}} & 3 {{\ncase 0:\n    @{{block}}\n    {end}\ndefault:\n@{{block}}\n"
            "case 1, 2:\n    @{block}\n}"
            for end in ("fallthrough", "")
        ),
    ),
    in_loops=(("if @{bool} { break }", "if @{bool} { continue }"),),
    run=_run,
)
