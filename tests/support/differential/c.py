"""C and C++ for the differential tests. A sanitizer's trap marks a run as undefined."""

# ruff: noqa: E501
import json
import math
import subprocess
from dataclasses import replace

from tests.support.differential.dialects import Dialect, filled, infix
from warehouse.verify.ir import types

_WHOLE, _REAL = ("int", "unsigned", "long", "size_t"), ("float", "double")
_NUMBERS = (*_WHOLE, *_REAL, "char", "uint8_t", "short", "bool")
_PARAMS = {
    "a": "int",
    "b": "int",
    "u": "unsigned",
    "c": "long",
    "x": "double",
    "y": "float",
    "xs": "int *",
    "ys": "int *",
    "box": "Box *",
    "other": "Box *",
}
_FILE = """
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#define SUM 1 + 2
#define LARGER(p, q) p > q ? p : q
typedef struct Box { long count; double weight; } Box;
typedef struct { int at[3]; char tag; } Row;
enum Level { LOW, HIGH = 5, HIGHER };
static const short TABLE[] = {3, -1, 4, 1};
void note(int n);
static int twice(int n) { return n + n; }
static void order(int *p, int *q) { if (*p > *q) { int t = *p; *p = *q; *q = t; } }
static int middle(Row row) { row.at[1] /= 2; return row.at[1] + row.tag; }
"""
_CLASSES = """
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>
namespace kinds { int of(int) { return 1; } int of(long) { return 2; } int of(char) { return 3; } }
template <typename T> T least(T p, const T &q) { return q < p ? q : p; }
static void halve(int &n, int by = 2) { n /= by; }
static int checked(int n) { if (n < 0) throw std::domain_error("negative"); return n; }
class Tally {
    int first, second = first / 2;
  public:
    explicit Tally(int n) : first(n) {}
    void add(int n) { second ^= n; }
    int total() const { return first - second; }
};
"""
_DRIVER = """
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
static sigjmp_buf trapped;
static int noted[4096], count;
void note(int n) { noted[count++] = n; }
static void trap(int signal) { siglongjmp(trapped, 1); }
static void list(const int *items, int length) {
    printf(";");
    for (int at = 0; at < length; at++) printf("%d,", items[at]);
}
@{callers}
static void (*const all[])(@{signature}) = {@{names}};
static void guarded(unsigned n, @{signature}) {
    count = 0;
    if (sigsetjmp(trapped, 1)) printf("?");
    else @{attempt}
}
int main(void) {
    signal(SIGILL, trap), signal(SIGFPE, trap), signal(SIGTRAP, trap);
    for (unsigned n = 0; n < sizeof all / sizeof *all; n++) { @{rows} }
}
"""
_ATTEMPT = f"all[n]({', '.join(_PARAMS)});"
_CATCHING = f"""try {{ {_ATTEMPT} }}
    catch (std::domain_error &) {{ printf("!domain_error"); }}
    catch (std::out_of_range &) {{ printf("!out_of_range"); }}"""
_SIGNATURE = ", ".join(f"{kind} {name}" for name, kind in _PARAMS.items())
_CHECKED = (
    *("-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error"),
    "-fno-sanitize=shift-base,null,alignment,pointer-overflow,vptr",
)
_SHOWN = {"unsigned": "%u", "long": "%ld", "size_t": "%zu", "float": "%a", "double": "%a"}


def _literal(value, kind):
    if kind == "int *":
        return f"{{{', '.join(map(str, value))}}}"
    if kind == "Box *":
        return f"{{{_literal(value['count'], 'long')}, {_literal(value['weight'], 'double')}}}"
    if kind == "bool":
        return json.dumps(value)
    if kind in _REAL and not math.isfinite(value):
        return "NAN" if math.isnan(value) else f"({math.copysign(1, value)} * INFINITY)"
    if kind in _REAL:
        return f"({value}{'f' * (kind == 'float')})"
    return f"(({kind}) {value % 2**64}UL)" if abs(value) > 99 or kind != "int" else f"({value})"


def _row(dialect, row):
    before, after = [], []
    for name, kind, text in dialect.arguments(row):
        value = row[getattr(row[name], "of", name)]
        if kind == "int *":
            # Padded, so that a run which we call undefined does not spoil the others.
            made = f"int {name}_[8] = {text}, *{name} = {name}_;"
            after.append(f"list({name}, {len(value)});")
        elif kind == "Box *":
            made = f"Box {name}_ = {text}, *{name} = &{name}_;"
            after.append(f'printf(";%ld,%a", {name}->count, {name}->weight);')
        is_made = "*" in kind and value is row[name]
        before.append(made if is_made else f"{kind} {name} = {text};")
    call = f"guarded(n, {', '.join(_PARAMS)});"
    return f'{{ {" ".join(before)} {call} {" ".join(after)} list(noted, count); puts(""); }}\n'


def _run(dialect, compiler, attempt, functions, inputs, folder):
    callers = []
    for each in functions:
        form = _SHOWN.get(each.result, "%d")
        call = f"{each.name}({', '.join(_PARAMS)})"
        callers.append(
            f'static void show_{each.name}({_SIGNATURE}) {{ printf("{form}", {call}); }}'
        )
    driver = filled(
        _DRIVER,
        callers="\n".join(callers),
        names=", ".join(f"show_{each.name}" for each in functions),
        rows="".join(_row(dialect, each) for each in inputs),
        signature=_SIGNATURE,
        attempt=attempt,
    )
    source = folder / f"main.{dialect.suffix}"
    source.write_text(filled(dialect.file, functions="\n".join(x.text for x in functions)) + driver)
    # Without this flag gcc folds `0.0 - (double) n` to a negation, which gives -0.
    flags = ("-w", "-frounding-math", *_CHECKED)
    for command in ([compiler, *flags, source.name, "-o", "main", "-lm"], ["./main"]):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr[:3000]
    return done.stdout


def _casts(kind):
    return tuple(f"(({kind}) @{{{other}}})" for other in _NUMBERS if other != kind)


def _of_number(kind):
    one, two = f"@{{{kind}#1}}", f"@{{{kind}#2}}"
    return [
        infix(kind, "+ - * /"),
        infix(kind, "+ * /", "int"),
        infix(kind, "+ -", "char"),
        (f"(- {one})", f"(0 - {one})", f"({one} * 0)", f"({one} + 0)"),
        (f"(LARGER({one}, {two}))", f"({one} < {two} ? {two} : {one})"),
        (f"(@{{bool}} ? {one} : @{{short}})", f"(!@{{bool}} ? @{{short}} : {one})"),
        _casts(kind),
    ]


def _of_whole(kind):
    one = f"@{{{kind}#1}}"
    return [
        *_of_number(kind),
        infix(kind, "& | ^ %"),
        infix(kind, "<< >>", "int"),
        (f"({one} / 2)", f"({one} >> 1)", f"({one} % 2)", f"({one} & 1)"),
        (f"({one} * SUM)", f"({one} * (SUM))", f"(~{one})", f"({one} + HIGHER)"),
    ]


_ELEMENT = "@{$int *}[@{int} & 3]"
_MIXED = ("int", "unsigned"), ("long", "unsigned"), ("int", "size_t"), ("uint8_t", "char")
_EXPRESSIONS = {
    **{kind: [_casts(kind)] for kind in _NUMBERS},
    **{kind: _of_whole(kind) for kind in _WHOLE},
    "int": [
        *_of_whole("int"),
        (_ELEMENT, "(*@{$int *})", "TABLE[@{int} & 3]"),
        ("twice(@{int})", "abs(@{int})", "('\\xf0' + @{int})", "(0x7f - 010 + @{int})"),
        infix("uint8_t", "+ * -"),
    ],
    "long": [*_of_whole("long"), "@{$Box *}->count", "(-2147483648 + @{unsigned})"],
    "float": [*_of_number("float"), ("sqrtf(@{float})", "fabsf(@{float})", "(@{float} * 0.1f)")],
    "double": [
        *_of_number("double"),
        ("floor(@{double})", "ceil(@{double})", "round(@{double})", "fabs(@{double})"),
        ("@{$Box *}->weight", "(@{float} * 0.1)", "fmod(@{double}, 2)"),
    ],
    "bool": [
        *(infix(left, "< <= == != >", right) for left, right in _MIXED),
        infix("int", "< <= == != > >="),
        infix("double", "< >= == !=", "float"),
        infix("bool", "&& ||"),
        ("(!@{double})", "((bool) @{double})", "(xs == ys)", "(box != other)"),
    ],
}
_STATEMENTS = (
    tuple(f"@{{=int}} {sign} @{{int}};" for sign in ("=", "+=", "-=", "/=", "^=", ">>=")),
    ("@{=int} += @{double};", "@{=int} *= @{unsigned};", "@{=int}++;", "--@{=int};"),
    ("@{=result} = @{result};", "@{=result} += @{result};", "@{=result} *= @{int};"),
    (f"{_ELEMENT} = @{{int}};", f"{_ELEMENT} -= @{{int}};"),
    ("@{$Box *}->count += @{int};", "@{$Box *}->weight = @{long};"),
    ("order(&a, &b);", "order(&b, &a);", "order(xs, ys + 1);"),
    "note(@{int});",
    "if (@{bool}) return @{result};",
    "if (@{bool}) {\n    @{block}\n} else {\n    @{block}\n}",
    "for (int @{new int} = 0; @{new int} < 3; @{new int}++) {\n    @{loop}\n}",
    tuple(
        f"switch (@{{int}}) {{\ncase 0: {{\n    @{{block}}\n}} {end}\ndefault: a ^= 1;\ncase SUM: b = 7;\n}}"
        for end in ("", "break;")
    ),
    "{ Row @{new} = {{@{int}, @{int}}, 'a'}; @{new}.at[a & 1] = b; b = middle(@{new}); a = @{new}.at[1]; }",
    "{ int @{new}[3] = {@{int}, 2}; for (int *p = @{new}; p < @{new} + 3; p++) a ^= *p; }",
)

C = Dialect(
    suffix="c",
    types={
        "int": types.INT32,
        "unsigned": types.UINT32,
        "long": types.INT64,
        "size_t": types.UINT64,
        "float": types.FLOAT32,
        "double": types.FLOAT64,
        "char": types.INT8,
        "uint8_t": types.UINT8,
        "short": types.INT16,
        "bool": types.BOOL,
        "int *": types.Array(types.INT32),
        "Box *": types.Record("Box"),
    },
    params=_PARAMS,
    results=("int", "int", "unsigned", "long", "size_t", "double", "float", "short", "uint8_t"),
    literal=_literal,
    function=f"@{{type}} @{{name}}({_SIGNATURE}) {{\n    @{{block}}\n    return @{{result}};\n}}",
    declaration="@{type} @{name} = @{value};",
    file=_FILE + "@{functions}\n",
    expressions=_EXPRESSIONS,
    statements=_STATEMENTS,
    in_loops=(("if (@{bool}) break;", "if (@{bool}) continue;"),),
    records={"Box *": {"count": "long", "weight": "double"}},
    run=lambda *given: _run(C, "gcc", _ATTEMPT, *given),
)

CPP = replace(
    C,
    suffix="cpp",
    file=_FILE + _CLASSES + "@{functions}\n",
    expressions=_EXPRESSIONS
    | {
        "int": [
            *_EXPRESSIONS["int"],
            ("kinds::of(@{char})", "kinds::of(+ @{char})", "kinds::of(@{long} + 1)"),
            ("std::max<int>(@{int}, @{long})", "std::min<int>(@{int}, @{long})"),
            ("static_cast<int>(@{float})", "int(@{long})", "least<int>(@{int}, 3)"),
        ],
        "double": [
            *_EXPRESSIONS["double"],
            tuple(f"std::{x}<double>(@{{double}}, @{{double}})" for x in ("min", "max")),
            ("(1.0 * std::sqrt(@{float}))", "std::abs(@{double})"),
        ],
    },
    statements=(
        *_STATEMENTS,
        ("halve(@{=int});", "halve(@{=int}, 3);", "std::swap(@{=int}, @{=int});"),
        ("{ int &@{new} = a; @{new} ^= 5; }", "{ int @{new} = a; @{new} ^= 5; }"),
        "a = checked(@{int});",
        tuple(
            f"try {{\n    b = checked(@{{int}});\n    @{{block}}\n}} catch (const std::{kind} &) {{ a = 9; }}"
            for kind in ("logic_error", "out_of_range", "exception")
        ),
        "{ Tally @{new}(@{$int} + 0); Tally copy = @{new}; copy.add(@{int}); a = copy.total(); b = @{new}.total(); }",
        tuple(
            f"{{ std::vector<int> @{{new}}(2, @{{int}}); @{{new}}.push_back(@{{int}}); for ({kind} e : @{{new}}) e /= 2; a = @{{new}}.at(b); }}"
            for kind in ("int", "auto &")
        ),
        "{ std::string @{new} = \"ab\"; @{new} += (char) @{int}; @{new}[0] = 'z'; a = @{new}.substr(b & 7).size() + @{new}.back(); }",
    ),
    run=lambda *given: _run(CPP, "g++", _CATCHING, *given),
)
