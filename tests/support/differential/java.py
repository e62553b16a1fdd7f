"""Java for the differential tests."""

import json
import math
import subprocess

from tests.support.differential.dialects import Dialect, filled, infix
from warehouse.verify.ir import types

_WHOLE, _REAL = ("int", "long"), ("float", "double")
_NUMBERS = (*_WHOLE, *_REAL, "byte", "short", "char")
_PARAMS = {
    "a": "int",
    "b": "int",
    "c": "long",
    "x": "double",
    "y": "float",
    "p": "boolean",
    "s": "String",
    "xs": "int[]",
    "ys": "int[]",
    "box": "Box",
    "other": "Box",
}
_SIGNATURE = ", ".join(f"{kind} {name}" for name, kind in _PARAMS.items())

_FILE = """
final class Box { int count; double weight; }

class Code {
    static final int LIMIT = 3;
    static int twice(int n) { return n + n; }
    static boolean bump(Box box) { box.count++; return box.count > 2; }
    static int checked(int n) {
        if (n < 0) throw new IllegalStateException();
        return n;
    }
@{functions}
}
"""
_DRIVER = """
import java.util.*;

class Log {
    static List<Integer> noted = new ArrayList<>();
    static void note(int n) { noted.add(n); }
}

public class Main {
    static Box box(int count, double weight) {
        Box box = new Box();
        box.count = count;
        box.weight = weight;
        return box;
    }
    static String show(Object value) {
        if (value instanceof int[]) return Arrays.toString((int[]) value);
        if (value instanceof String) return show(((String) value).chars().toArray());
        if (value instanceof Character) return "" + (int) (Character) value;
        if (value instanceof Box) return ((Box) value).count + "," + ((Box) value).weight;
        return "" + value;
    }
    static Object[] input(int row) {
        switch (row) { @{rows} }
        return null;
    }
    public static void main(String[] none) throws Exception {
        Map<String, java.lang.reflect.Method> methods = new HashMap<>();
        for (java.lang.reflect.Method each : Code.class.getDeclaredMethods())
            methods.put(each.getName(), each);
        StringBuilder out = new StringBuilder();
        for (String name : "@{names}".split(" ")) {
            for (int row = 0; input(row) != null; row++) {
                Object[] args = input(row);
                Log.noted.clear();
                try {
                    out.append(show(methods.get(name).invoke(null, args)));
                } catch (java.lang.reflect.InvocationTargetException error) {
                    out.append("!" + error.getCause().getClass().getSimpleName());
                }
                for (Object arg : args)
                    if (arg instanceof int[] || arg instanceof Box) out.append(";" + show(arg));
                out.append(";" + Log.noted + "\\n");
            }
        }
        System.out.print(out);
    }
}
"""
_QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


def _literal(value, kind):
    if kind == "int[]":
        return f"new int[] {{{', '.join(map(str, value))}}}"
    if kind == "Box":
        return f"box({value['count']}, {_literal(value['weight'], 'double')})"
    if kind in ("String", "boolean"):
        return json.dumps(value)
    if kind in _REAL and not math.isfinite(value):
        return f"(({kind}) {0 if math.isnan(value) else math.copysign(1, value)} / 0)"
    if kind in ("byte", "short", "char"):
        return f"(({kind}) {value})"
    return f"({value}{ {'long': 'L', 'float': 'f'}.get(kind, '') })"


def _declared(row):
    return " ".join(f"{kind} {name} = {text};" for name, kind, text in JAVA.arguments(row))


def _run(functions, inputs, folder):
    rows = (
        f"case {n}: {{ {_declared(row)} return new Object[] {{{', '.join(_PARAMS)}}}; }}\n"
        for n, row in enumerate(inputs)
    )
    driver = filled(_DRIVER, rows="".join(rows), names=" ".join(x.name for x in functions))
    code = filled(_FILE, functions="\n".join(each.text for each in functions))
    (folder / "Main.java").write_text(driver + code)
    for command in (
        ["javac", *(f"-J{each}" for each in _QUICK_START), "-nowarn", "-proc:none", "Main.java"],
        ["java", *_QUICK_START, "-cp", ".", "Main"],
    ):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr[:3000]
    return done.stdout


def _casts(kind):
    return tuple(f"(({kind}) @{{{other}}})" for other in _NUMBERS if other != kind)


def _of_any_number(kind):
    one, two = f"@{{{kind}#1}}", f"@{{{kind}#2}}"
    return [
        infix(kind, "+ - *"),
        infix(kind, "/ %"),
        infix(kind, "+ * /", "int"),
        (f"({one} + {two})", f"({two} + {one})", f"({one} - (-{two}))"),
        (f"(-{one})", f"(0 - {one})", f"Math.abs({one})", f"({one} * 0)", f"({one} + 0)"),
        (f"Math.max({one}, {two})", f"Math.min({one}, {two})", f"({one} > {two} ? {one} : {two})"),
        (f"(@{{boolean}} ? {one} : {two})", f"(!@{{boolean}} ? {two} : {one})"),
        _casts(kind),
    ]


def _of_whole(kind):
    one = f"@{{{kind}#1}}"
    return [
        *_of_any_number(kind),
        infix(kind, "& | ^"),
        infix(kind, "<< >> >>>", "int"),
        infix(kind, "<< >> >>>", "long"),
        (f"({one} / 2)", f"({one} >> 1)", f"({one} % 2)", f"({one} & 1)"),
        (f"({one} * 2)", f"({one} << 1)", f"(~{one})", f"(-{one} - 1)"),
        (f"(@{{={kind}}}++)", f"(++@{{={kind}}})", f"(@{{={kind}}}--)"),
    ]


_ELEMENT = "@{$int[]}[@{int} & 3]"

JAVA = Dialect(
    suffix="java",
    types={
        "byte": types.INT8,
        "short": types.INT16,
        "char": types.UINT16,
        "int": types.INT32,
        "long": types.INT64,
        "float": types.FLOAT32,
        "double": types.FLOAT64,
        "boolean": types.BOOL,
        "String": types.Text(16),
        "int[]": types.Array(types.INT32),
        "Box": types.Record("Box"),
    },
    records={"Box": {"count": "int", "weight": "double"}},
    params=_PARAMS,
    results=("int", "int", "int", "long", "double", "float", "boolean", "String"),
    literal=_literal,
    function=(
        f"static @{{type}} @{{name}}({_SIGNATURE}) {{\n    @{{block}}\n    return @{{result}};\n}}"
    ),
    declaration="@{type} @{name} = @{value};",
    file=_FILE,
    expressions={
        "int": [
            *_of_whole("int"),
            (_ELEMENT, "@{$int[]}[@{int}]", "@{$int[]}.length"),
            ("@{$Box}.count", "LIMIT"),
            ("twice(@{int})", "checked(@{int})", "(@{int} * 2)"),
            ("@{String}.length()", "((int) @{String}.charAt(@{int} & 1))"),
            infix("byte", "+ * >>>", "char"),
        ],
        "long": _of_whole("long"),
        "float": _of_any_number("float"),
        "double": [
            *_of_any_number("double"),
            tuple(f"Math.{name}(@{{double}})" for name in ("sqrt", "floor", "ceil")),
            "@{$Box}.weight",
        ],
        **{kind: [_casts(kind)] for kind in ("byte", "short", "char")},
        "boolean": [
            *(infix(kind, "< <= > >= == !=") for kind in ("int", "int", "long", "double")),
            infix("long", "< ==", "float"),
            ("(@{double} < @{double})", "(!(@{double} >= @{double}))"),
            ("(@{int} < @{int})", "(!(@{int} >= @{int}))", "(@{int} - @{int} < 0)"),
            infix("boolean", "&& || & | ^"),
            ("(@{boolean} && @{boolean})", "(@{boolean#2} && @{boolean#1})"),
            ("(@{boolean} || bump(@{$Box}))", "(bump(@{$Box}) || @{boolean})"),
            ("@{String}.equals(@{String})", "@{String}.isEmpty()"),
            "(@{$int[]} == @{$int[]})",
        ],
        "String": [
            ("(@{String} + @{String})", "(@{String#2} + @{String#1})"),
            "@{String}.substring(@{int} & 1)",
            "(@{boolean} ? @{String} : @{String})",
        ],
    },
    statements=(
        "@{=result} = @{result};",
        *(
            tuple(f"@{{={x}}} {op}= @{{{y}}};" for op in "+-*/")
            for x, y in (("int", "int"), ("int", "double"), ("long", "int"), ("double", "float"))
        ),
        (f"{_ELEMENT} = @{{int}};", f"{_ELEMENT} += @{{int}};"),
        ("@{$Box}.count = @{int};", "@{$Box}.count -= @{int};", "@{$Box}.weight = @{int};"),
        "Log.note(@{int});",
        (
            "if (@{boolean}) return @{result};",
            "if (@{boolean}) throw new IllegalArgumentException();",
        ),
        (
            "if (@{boolean}) {\n    @{block}\n} else {\n    @{block}\n}",
            "if (!@{boolean}) {\n    @{block#2}\n} else {\n    @{block#1}\n}",
            "if (@{boolean}) {\n    @{block}\n}",
        ),
        tuple(
            f"for (int @{{new int}} = 0; @{{new int}} {test}; @{{new int}}++) {{\n    @{{loop}}\n}}"
            for test in ("< 3", "<= 2", "<= 3", "< (@{int} & 3)", "< @{$int[]}.length")
        ),
        "for (int @{new int} : @{$int[]}) {\n    @{loop}\n}",
        tuple(
            f"switch (@{{int}} & 3) {{\ncase 0:\n    @{{block}}\n    {end}\n"
            "case 1:\n    @{block}\n    break;\ndefault:\n    @{block}\n}"
            for end in ("break;", "")
        ),
        tuple(
            f"try {{\n    @{{block}}\n}} {clause} {{\n    @{{block}}\n}}"
            for clause in (
                "catch (ArithmeticException @{new})",
                "catch (RuntimeException @{new})",
                "finally",
            )
        ),
    ),
    in_loops=(("if (@{boolean}) break;", "if (@{boolean}) continue;"),),
    run=_run,
)
