"""Go for the differential tests."""

import json
import math
import os
import shutil

from tests.peers.programs import conda, run
from tests.support.differential.dialects import Dialect, filled, infix
from warehouse.verify.ir import types

_PARAMS = {
    "a": "int",
    "b": "int",
    "c": "int8",
    "d": "uint32",
    "p": "bool",
    "x": "float64",
    "s": "string",
    "xs": "[]int",
    "box": "*Box",
    "other": "*Box",
}
_SIGNATURE = ", ".join(f"{name} {kind}" for name, kind in _PARAMS.items())
_WHOLE = ("int", "int8", "uint32")
_FILE = """package main

type Box struct { count int; weight float64 }

func (box *Box) bump() bool { box.count++; return box.count > 2 }
func (box Box) next() int { box.count++; return box.count }
func both(n int) (low, high int) { low, high = n&7, n>>3; return }
func low(n int) int { x, _ := both(n); return x }
@{functions}
"""
# It does without `fmt`, which a new machine would take long to compile.
_DRIVER = """package main

import ("math"; "strconv")

var reasons = []string{"out of range", "integer divide by zero", "negative shift amount"}
var noted []int
var inf, nan = math.Inf(1), math.NaN()
func note(n int) { noted = append(noted, n) }
func show(values ...any) {
    for _, value := range values {
        switch v := value.(type) {
        case int: print(v)
        case int8: print(v)
        case uint32: print(v)
        case bool: print(v)
        case float64: print(strconv.FormatFloat(v, 'g', -1, 64))
        case string: for _, unit := range []byte(v) { print(unit, " ") }
        case []int: for _, n := range v { print(n, " ") }
        }
        print(" ")
    }
    print("[]")
}
func try(xs []int, box, other *Box, call func() any) {
    noted = nil
    defer func() {
        if r, failed := recover().(error); failed {
            for _, why := range reasons {
                for rest := r.Error(); len(rest) >= len(why); rest = rest[1:] {
                    if rest[:len(why)] == why { print("!panic: ", why) }
                }
            }
        }
        print(";"); show(xs)
        print(";"); show(box.count, box.weight)
        print(";"); show(other.count, other.weight)
        print(";"); show(noted)
        println()
    }()
    show(call())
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
    if kind == "*Box":
        return f"&Box{{{value['count']}, {_literal(value['weight'], 'float64')}}}"
    if kind == "string":
        return f"asstring({json.dumps(value)})"
    if kind == "float64":
        # Constants have no negative zero.
        return f"({'-' * (math.copysign(1, value) < 0)}asfloat64({abs(value)}))"
    # Through a call, since the compiler rejects a constant that overflows.
    return f"as{kind}({str(value).lower()})"


def _run(functions, inputs, folder):
    names = ", ".join(_PARAMS)
    rows = (
        f"{{ {''.join(f'{name} := {text}; ' for name, _, text in GO.arguments(row))}"
        f"try(xs, box, other, func() any {{ return f({names}) }}) }}\n"
        for row in inputs
    )
    calls = (f"func({_SIGNATURE}) any {{ return {x.name}({names}) }}" for x in functions)
    driver = filled(_DRIVER, signature=_SIGNATURE, calls=", ".join(calls), rows="".join(rows))
    (folder / "main.go").write_text(driver)
    (folder / "code.go").write_text(filled(GO.file, functions="\n".join(x.text for x in functions)))
    go = shutil.which("go") or conda("go-nocgo") / "go"
    run(go, "build", "main.go", "code.go", cwd=folder, env=os.environ | {"CGO_ENABLED": "0"})
    return run("sh", "-c", "./main 2>&1", cwd=folder)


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
        "float64": types.FLOAT64,
        "string": types.Text(8),
        "[]int": types.Array(types.INT64),
        "*Box": types.Record("Box"),
    },
    records={"*Box": {"count": "int", "weight": "float64"}},
    params=_PARAMS,
    results=("int", "int", "int8", "uint32", "bool", "float64", "string"),
    literal=_literal,
    function=f"func @{{name}}({_SIGNATURE}) @{{type}} {{\n@{{block}}\nreturn @{{result}}\n}}",
    declaration="var @{name} @{type} = @{value}; _ = @{name}",
    file=_FILE
    + "".join(
        f"func as{x}(x {x}) {x} {{ return x }}\n" for x in (*_WHOLE, "bool", "float64", "string")
    ),
    expressions={
        **{kind: _of_whole(kind) for kind in _WHOLE},
        "int": [
            *_of_whole("int"),
            ("xs[@{int}&3]", "low(@{int})", "(a + len(xs))"),
            ("@{$*Box}.count", "@{$*Box}.next()"),
            ("len(@{string})", "int(@{string}[@{int}&1])"),
        ],
        "float64": [
            infix("float64", "+ - /"),
            # The conversion forbids a fused multiply and add.
            "float64(@{float64} * @{float64})",
            ("(-@{float64})", "(0 - @{float64})", "(@{float64} + 0)"),
            ("min(@{float64}, @{float64})", "max(@{float64}, @{float64})"),
            ("float64(@{int})", "float64(float32(@{float64}))", "@{$*Box}.weight"),
        ],
        "string": [
            ("(@{string} + @{string})", "(@{string#2} + @{string#1})"),
            ("@{string}[@{int}&1:]", "@{string}[:@{int}&1]"),
        ],
        "bool": [
            *(infix(x, "< <= > >= == !=") for x in (*_WHOLE, "float64", "string")),
            infix("bool", "&& || =="),
            ("(box == other)", "(*box == *other)"),
        ],
    },
    statements=(
        "@{=result} = @{result}",
        tuple(f"@{{=int}} {op}= @{{int}}" for op in "+-*/"),
        ("a, b = b, a+b", "a = b; b = a+b", "a, b = both(@{int})"),
        ("xs[@{int}&3] = @{int}", "xs[@{int}&3] += @{int}"),
        ("@{$*Box}.count = @{int}", "@{$*Box}.count -= @{int}", "@{$*Box}.weight = @{float64}"),
        ("*box = *other", "box = other", "*box, *other = *other, *box"),
        tuple(f"{{ t := {x}; t.bump(); a = t.count }}" for x in ("*box", "box")),
        ("p = p || @{$*Box}.bump()", "p = p && @{$*Box}.bump()"),
        "note(@{int})",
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
