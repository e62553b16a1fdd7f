"""JavaScript and TypeScript for the differential tests."""

import json
import math
import re
import subprocess
from dataclasses import replace

from tests.support.differential.dialects import Dialect, filled, infix
from warehouse.verify.ir import types

_PARAMS = {
    "a": "number",
    "b": "number",
    "p": "boolean",
    "s": "string",
    "xs": "number[]",
    "ys": "number[]",
    "box": "Box",
    "other": "Box",
}
_HELPERS = """
const LIMIT = 3;
function twice(n) { return n + n; }
function bump(box) { box.count++; return box.count > 2; }
const checked = (n, least = 0) => {
    if (n < least) throw new RangeError("low");
    return n;
};
"""
# The fields' types are guessed from this use.
_BODY = """{
    let any = box.count * other.count * box.weight > 1 ? null : s;
    @{block}
    return @{result};
}"""
_DRIVER = """
let noted;
const note = (value) => { noted.push(value); };
const show = (x) =>
    x === undefined ? show("undefined")
    : typeof x === "string" ? show(x.split("").map((unit) => unit.charCodeAt(0)))
    : x && typeof x === "object" ? `[${Object.values(x).map(show)}]`
    : Object.is(x, -0) ? "-0" : String(x);
const lines = [];
for (const f of [@{names}]) {
    for (const input of [@{rows}]) {
        const args = input();
        let ending;
        noted = [];
        try { ending = show(f(...args)); } catch (error) { ending = `!${error.name}`; }
        const left = args.filter((x) => typeof x === "object");
        lines.push([ending, ...left.map(show), show(noted)].join(";"));
    }
}
console.log(lines.join("\\n"));
"""
# All the TypeScript that is generated, which is erased as its compiler would erase it.
_TYPES = re.compile(
    r"(?<=\w): (number\[\]|number|boolean|string|Box)\b(\[\])?| as number|(?<=\])!(?!=)"
)


def _literal(value, kind):
    if isinstance(value, list):
        return f"[{', '.join(_literal(each, 'number') for each in value)}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{x}: {_literal(y, 'number')}" for x, y in value.items()) + "}"
    is_plain = not isinstance(value, float) or math.copysign(1, value) > 0
    return json.dumps(value) if is_plain else f"({json.dumps(value)})"


def _run(functions, inputs, folder):
    rows = (
        f"() => {{ {' '.join(f'const {x} = {text};' for x, _, text in JAVASCRIPT.arguments(row))}"
        f" return [{', '.join(_PARAMS)}]; }}"
        for row in inputs
    )
    driver = filled(_DRIVER, rows=",\n".join(rows), names=", ".join(x.name for x in functions))
    code = _TYPES.sub("", "\n".join(each.text for each in functions))
    (folder / "main.js").write_text(_HELPERS + code + driver)
    done = subprocess.run(
        ["node", "main.js"], cwd=folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr[:3000]
    return done.stdout


_ONE, _TWO = "@{number#1}", "@{number#2}"
_ELEMENT = "@{$number[]}[@{number} & 3]"
_NUMBERS = [
    infix("number", "+ - *"),
    infix("number", "/ %"),
    infix("number", "& | ^"),
    infix("number", "<< >> >>>"),
    infix("whole", "+ - * %"),
    infix("mixed", "- * |"),
    ("(+@{mixed})", "Number(@{mixed})", "(-@{mixed})", "(~@{mixed})"),
    (f"(-{_ONE})", f"(0 - {_ONE})", f"Math.abs({_ONE})", f"({_ONE} * 0)", f"({_ONE} + 0)"),
    (
        f"Math.max({_ONE}, {_TWO})",
        f"Math.min({_ONE}, {_TWO})",
        f"({_ONE} > {_TWO} ? {_ONE} : {_TWO})",
    ),
    (*(f"Math.{x}({_ONE})" for x in ("floor", "ceil", "round", "trunc", "sign")), f"({_ONE} | 0)"),
    (f"(@{{mixed}} ? {_ONE} : {_TWO})", f"(!@{{mixed}} ? {_TWO} : {_ONE})"),
    infix("number", "&& || ??"),
    ("(@{=number}++)", "(++@{=number})", "(@{=number}--)"),
    (f"({_ELEMENT} ?? 0)", f"({_ELEMENT} || 0)", "(+@{$number[]}[@{number}])"),
    ("@{$Box}.count", "@{$Box}.weight", "((@{boolean} ? box : null)?.weight ?? 1)"),
    ("LIMIT", "@{whole}"),
    ("twice(@{number})", "checked(@{number})", "checked(@{number}, -1)"),
    ("@{string}.charCodeAt(@{number})", "@{string}.indexOf(@{string})"),
    ("@{$number[]}.indexOf(@{number})", "@{$number[]}.findIndex((x) => x > @{number})"),
    ("@{$number[]}.reduce((x, y) => x - y, @{number})", "@{$number[]}.map((x, i) => x * i).length"),
    (
        "({ u: @{number}, v: @{number} }).u",
        "(({ u = 1, v }) => u - v)({ u: @{mixed}, v: @{number} })",
    ),
]
_MIXED = [
    ("null", "undefined", "any", "any"),
    ("@{number}", "@{string}", "@{boolean}", _ELEMENT, "@{string}[@{whole}]"),
    infix("mixed", "&& || ??"),
    ("(@{mixed} + @{mixed})", "(@{boolean} ? @{mixed} : @{mixed})"),
    ("@{$number[]}.pop()", "@{$number[]}.find((x) => x < 1)"),
]
_WHOLE = [
    ("@{$number[]}.length", "@{string}.length", "2", "(-1)", "0"),
    infix("whole", "+ - * %"),
    ("(@{number} | 0)", "(@{number} >>> 0)", "(-@{whole})", "Math.imul(@{number}, @{number})"),
]
_STATEMENTS = (
    "@{=result} = @{result};",
    tuple(f"@{{=number}} {op}= @{{number}};" for op in ("+", "-", "*", "%", ">>>", "||", "&&")),
    ("any = @{mixed};", "any ??= @{mixed};", "any += @{mixed};", "any++;"),
    ("[a, b] = [b, @{number}];", "a = b; b = @{number};"),
    tuple(f"@{{$number[]}}[@{{number}} & 1] {op} @{{number}};" for op in ("=", "+=")),
    ("@{$Box}.count = @{number};", "@{$Box}.count -= @{number};", "@{$Box}.weight = @{number};"),
    ("note(@{number});", "note(@{mixed});"),
    ("if (@{mixed}) return @{result};", "if (@{boolean}) throw new TypeError('no');"),
    "if (xs.length + ys.length < 12) @{$number[]}.push(@{number});",
    (
        "if (@{boolean}) {\n    @{block}\n} else {\n    @{block}\n}",
        "if (!@{boolean}) {\n    @{block#2}\n} else {\n    @{block#1}\n}",
        "if (@{boolean}) {\n    @{block}\n}",
    ),
    tuple(
        f"for ({kind} @{{new number}} = 0; @{{new number}} {test}; @{{new number}}++) "
        "{\n    @{loop}\n}"
        for kind in ("let", "var")
        for test in ("< 3", "<= 3", "< @{$number[]}.length")
    ),
    "for (const @{new number} of @{$number[]}) {\n    @{loop}\n}",
    (
        "do {\n    @{loop}\n} while (false);",
        "@{new}: {\n    if (@{mixed}) break @{new};\n    @{block}\n}",
    ),
    tuple(
        f"switch (@{{mixed}}) {{\ncase 0:\n    @{{block}}\n    {end}\ndefault:\n    @{{block}}\n"
        "    break;\ncase null:\n    @{block}\n}"
        for end in ("break;", "")
    ),
    tuple(f"try {{\n    @{{block}}\n}} {x} {{\n    @{{block}}\n}}" for x in ("catch", "finally")),
)
_COMMENT = "".join(f" @param {{{kind}}} {name}" for name, kind in _PARAMS.items())

JAVASCRIPT = Dialect(
    suffix="js",
    types={
        "number": types.FLOAT64,
        "boolean": types.BOOL,
        "string": types.Text(16),
        "number[]": types.Array(types.FLOAT64),
        "Box": types.Record("object"),
        # These two only shape expressions, and give their literals a type.
        "whole": types.INT32,
        "mixed": types.FLOAT64,
    },
    records={"Box": {"count": "number", "weight": "number"}},
    params=_PARAMS,
    results=("number", "number", "number", "boolean", "string"),
    literal=lambda value, kind: f"({value})" if kind == "whole" else _literal(value, kind),
    function=f"/**{_COMMENT} */\nfunction @{{name}}({', '.join(_PARAMS)}) {_BODY}",
    declaration="let @{name} = @{value};",
    file=_HELPERS + "@{functions}",
    expressions={
        "number": _NUMBERS,
        "whole": _WHOLE,
        "mixed": _MIXED,
        "boolean": [
            *(infix(x, "< <= > >= == === !=") for x in ("number", "whole", "mixed", "string")),
            ("(@{number} < @{number})", "(!(@{number} >= @{number}))"),
            ("(@{mixed} == null)", "(@{mixed} === null)", "(!@{mixed})", "Boolean(@{mixed})"),
            infix("boolean", "&& ||"),
            ("(@{boolean} || bump(@{$Box}))", "(bump(@{$Box}) || @{boolean})"),
            tuple(
                f"{x}(@{{mixed}})"
                for x in ("isNaN", "Number.isNaN", "Number.isInteger", "isFinite")
            ),
            tuple(f"@{{string}}.{x}(@{{string}})" for x in ("includes", "startsWith", "endsWith")),
            tuple(f"@{{$number[]}}.{x}((x) => x > @{{number}})" for x in ("some", "every")),
            ("@{$number[]}.includes(@{number})", "(@{$number[]} === @{$number[]})"),
        ],
        "string": [
            ("(@{string} + @{mixed})", "(@{mixed} + @{string})", "`${@{mixed}}\\t${@{string}}`"),
            ("String(@{number})", "(typeof @{mixed})"),
            tuple(f"@{{string}}.{x}(@{{number}}, @{{whole}})" for x in ("slice", "substring")),
            ("@{string}.charAt(@{number})", "@{string}.slice(@{number})", "@{string}.trim()"),
        ],
    },
    statements=_STATEMENTS,
    in_loops=(("if (@{boolean}) break;", "if (@{boolean}) continue;"),),
    run=_run,
)
TYPESCRIPT = replace(
    JAVASCRIPT,
    suffix="ts",
    function=f"function @{{name}}({', '.join(map(': '.join, _PARAMS.items()))}) {_BODY}",
    declaration="let @{name}: @{type} = @{value};",
    expressions=JAVASCRIPT.expressions
    | {"number": [*_NUMBERS, (f"(+{_ELEMENT}!)", "(@{number} as number)")]},
)
