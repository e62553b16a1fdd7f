"""Rust for the differential tests, in a debug build and in a release build."""

import json
import math

from tests.peers.programs import run
from tests.support.differential.dialects import Dialect, filled, infix
from warehouse.verify.ir import types

_PARAMS = {
    "a": "i32",
    "b": "i32",
    "c": "u8",
    "d": "i64",
    "p": "bool",
    "x": "f64",
    "s": "&str",
    "xs": "&mut [i32]",
    "pair": "&mut Pair",
}
_SIGNATURE = ", ".join(
    f"{'mut ' * ('&mut' not in kind)}{name}: {kind}" for name, kind in _PARAMS.items()
)
_WHOLE = ("i32", "u8", "i64")
_FILE = """
#[derive(Clone, Copy, PartialEq)]
struct Pair { count: i32, weight: f64 }
impl Pair {
    fn grow(&mut self) -> bool { self.count += 1; self.count > 2 }
    fn next(mut self) -> i32 { self.count ^= 1; self.count }
}
fn bump(n: &mut i32) -> i32 { *n = n.wrapping_add(1); *n }
fn half(n: i32) -> Option<i32> { Some(n.checked_sub(1)? / 2) }
@{functions}
"""
_DRIVER = """#![allow(warnings, arithmetic_overflow, unconditional_panic)]
use std::panic::{catch_unwind, AssertUnwindSafe};
static mut NOTED: Vec<i32> = Vec::new();
fn note(n: i32) { unsafe { NOTED.push(n) } }
fn rows<T: ToString>(f: fn(@{types}) -> T) {
    for (a, b, c, d, p, x, s, mut xs, mut pair) in [@{rows}] {
        let call = || f(a, b, c, d, p, x, s, &mut xs, &mut pair).to_string();
        let ending = catch_unwind(AssertUnwindSafe(call)).unwrap_or("!panic".into());
        let noted = unsafe { std::mem::take(&mut NOTED) };
        println!("{};{:?};{},{:?};{:?}", ending, xs, pair.count, pair.weight, noted);
    }
}
fn main() { std::panic::set_hook(Box::new(|_| {})); @{calls} }
"""


def _literal(value, kind):
    if kind == "&mut Pair":
        return f"Pair {{ count: {value['count']}, weight: {_literal(value['weight'], 'f64')} }}"
    if kind == "&str":
        return json.dumps(value)
    if kind == "f64" and not math.isfinite(value):
        return f"({0.0 if math.isnan(value) else math.copysign(1, value)}f64 / 0.0)"
    if kind in (*_WHOLE, "f64"):
        return f"({value}{kind})"
    return f"vec!{value}" if isinstance(value, list) else str(value).lower()


def _run(functions, inputs, folder):
    rows = (", ".join(_literal(row[x], kind) for x, kind in _PARAMS.items()) for row in inputs)
    driver = filled(
        _DRIVER,
        types=", ".join(_PARAMS.values()),
        rows=", ".join(f"({x})" for x in rows),
        calls="".join(f"rows({x.name});" for x in functions),
    )
    code = filled(_FILE, functions="\n".join(x.text for x in functions))
    (folder / "main.rs").write_text(driver + code)
    builds = []
    for checks in ("off", "on"):
        run("rustc", "--edition=2021", f"-Coverflow-checks={checks}", "main.rs", cwd=folder)
        builds.append(run(folder / "main").splitlines())
    picked = (builds[inputs[n % len(inputs)]["build"]][n] for n in range(len(builds[0])))
    return "\n".join(picked)


def _of_whole(kind):
    one, two = f"@{{{kind}#1}}", f"@{{{kind}#2}}"
    operations = ("add", "sub", "mul", "div")
    return [
        infix(kind, "+ - *"),
        infix(kind, "/ % & | ^"),
        infix(kind, "<< >>", "u8"),
        tuple(f"{one}.{x}_{y}({two})" for x in ("wrapping", "saturating") for y in operations),
        tuple(f"{one}.checked_{x}({two}).unwrap_or(7)" for x in (*operations, "rem")),
        tuple(f"{one}.{x}({two})" for x in ("min", "max", "rem_euclid")),
        f"(if @{{bool}} {{ {one} }} else {{ {two} }})",
        tuple(f"(@{{{other}}} as {kind})" for other in (*_WHOLE, "bool", "f64") if other != kind),
    ]


RUST = Dialect(
    suffix="rs",
    types={
        "i32": types.INT32,
        "u8": types.UINT8,
        "i64": types.INT64,
        "bool": types.BOOL,
        "&mut [i32]": types.Array(types.INT32),
        "f64": types.FLOAT64,
        "&str": types.Text(8),
        "&mut Pair": types.Record("Pair"),
        "build": types.BOOL,
    },
    records={"&mut Pair": {"count": "i32", "weight": "f64"}},
    params={**_PARAMS, "build": "build"},
    results=("i32", "i32", "u8", "i64", "bool", "f64"),
    literal=_literal,
    function=f"fn @{{name}}({_SIGNATURE}) -> @{{type}} {{\n    @{{block}}\n    @{{result}}\n}}",
    declaration="let mut @{name}: @{type} = @{value};",
    file=_FILE,
    expressions={
        **{kind: _of_whole(kind) for kind in _WHOLE},
        "i32": [
            *_of_whole("i32"),
            ("xs[(@{u8} & 3) as usize]", "bump(&mut a)", "(-a)", "b.abs()"),
            ("pair.count", "pair.next()", "(@{&str}.len() as i32)"),
            "(match half(@{i32}) { Some(0..=3) => 1i32, Some(n) if n < 0 => n, _ => @{i32} })",
        ],
        "f64": [
            infix("f64", "+ - * / %"),
            ("(-@{f64})", "(0.0 - @{f64})", "(@{f64} + 0.0)"),
            tuple(f"@{{f64}}.{x}()" for x in ("abs", "sqrt", "floor", "ceil", "trunc", "round")),
            ("(@{i64} as f64)", "(@{f64} as f32 as f64)", "pair.weight"),
        ],
        "&str": ["(if @{bool} { @{&str} } else { @{&str} })"],
        "bool": [
            *(infix(x, "< <= > >= == !=") for x in (*_WHOLE, "f64")),
            infix("bool", "&& || & ^"),
            (*infix("&str", "== !="), "@{&str}.is_empty()"),
            ("pair.grow()", "@{f64}.is_nan()"),
        ],
    },
    statements=(
        "@{=result} = @{result};",
        tuple(f"@{{=i32}} {op}= @{{i32}};" for op in "+-*/"),
        ("xs[(c & 3) as usize] = @{i32};", "xs[(c & 3) as usize] += @{i32};", "xs.swap(0, 1);"),
        ("pair.count = @{i32};", "pair.count -= @{i32};", "pair.weight = @{f64};"),
        "*pair = Pair { count: @{i32}, ..*pair };",
        tuple(
            f"{{ let {x}; t.grow(); a = t.count; }}" for x in ("mut t = *pair", "t = &mut *pair")
        ),
        "note(@{i32});",
        ("if @{bool} { return @{result}; }", "assert!(@{bool});"),
        "if @{bool} {\n    @{block}\n} else {\n    @{block}\n}",
        tuple(
            f"for @{{new i32}} in {x} {{\n    @{{loop}}\n}}"
            for x in ("0i32..3", "0i32..=3", "(0i32..3).rev()", "(0i32..=2).rev()")
        ),
    ),
    in_loops=(("if @{bool} { break; }", "if @{bool} { continue; }"),),
    may_alias=False,
    run=_run,
)
