"""Each case is a library before and after, and its user, whose broken lines end in `!`."""

import pytest

from tests.support.breaking import change_of, index
from warehouse.review.broken import broken_callers
from warehouse.workspace import Workspace

F, G = "def f(a): pass\n", "def g(): pass\n"
USE_F = "from .lib import f\nf(1)"
METHOD = "class A:\n def m(self): pass\n"
USE_M = "from .lib import A\nA().m()"
GETATTR = "def __getattr__(n):\n    if n == '%s':\n        return 1\n    raise AttributeError(n)"
DATA = "from dataclasses import dataclass, field\n@dataclass\nclass D:\n a: int\n"

PYTHON = {
    "required": (F, "def f(a, b): pass", USE_F + " #!\nf(*x)\nf(1, **x)"),
    "default": (F, "def f(a, b=1, *c, d=2, **e): pass", USE_F),
    "keyword": (F, "def f(b): pass", USE_F + "\nf(a=1) #!\nf(*x, a=1) #!"),
    "keyword only": (F, "def f(*, a): pass", USE_F + " #!\nf(a=1)"),
    "position only": (F, "def f(a, /): pass", USE_F + "\nf(a=1) #!"),
    "wrong already": (F, "def f(a, b, c): pass", "from .lib import f\nf(1, 2)"),
    "alias": (F, G, "from .lib import f as h #!\nfrom . import lib\nlib.f(1) #!"),
    "aliased call": (F, "def f(): pass", "from .lib import f as h\nh(1) #!"),
    "assigned": (F, G + "f = g", USE_F),
    "reexported": (F, "from os.path import basename as f", USE_F),
    "reexport dropped": ("from os.path import basename as f", G, "from .lib import f #!"),
    "module getattr": (F, "def __getattr__(name): pass", USE_F),
    "narrow getattr": (F, GETATTR % "g", "from .lib import f #!"),
    "named by getattr": (F, GETATTR % "f", USE_F),
    "star": (F, "from elsewhere import *", USE_F),
    "globals": (F, "globals().update(f=print)", USE_F),
    "unparsed": (F, "def g(:\n", USE_F),
    "decorated": (F, "import click\n@click.command()\ndef f(a, b): pass", USE_F),
    "cached": (F, "import functools\n@functools.cache\ndef f(a, b): pass", USE_F + " #!"),
    "either": (F, "if x:\n def f(a, b): pass\nelse:\n def f(a): pass", USE_F),
    "try": (F, G, "try:\n from .lib import f\nexcept ImportError:\n f = None"),
    "hasattr": (F, G, "from . import lib\nif hasattr(lib, 'f'):\n lib.f(1)"),
    "version": (F, G, "from . import lib\nif lib.VERSION < 2:\n lib.f(1)"),
    "raises": (F, "def f(): pass", "from .lib import f\nwith pytest.raises(TypeError):\n f(1)"),
    "module": (F, None, "from .lib import f #!"),
    "method": (METHOD, "class A: pass", USE_M + " #!"),
    "self": (METHOD, "class A:\n def m(self, a): pass", USE_M + " #!\nA.m(A()) #!"),
    "static": (METHOD, "class A:\n @staticmethod\n def m(): pass", USE_M + "\nA.m(A()) #!"),
    "inherited": (METHOD, "class B:\n def m(self): pass\nclass A(B): pass", USE_M),
    "outside base": (METHOD, "import other\nclass A(other.B): pass", USE_M),
    "class getattr": (METHOD, "class A:\n def __getattr__(self, name): pass", USE_M),
    "metaclass": (METHOD, "class A(metaclass=M): pass", USE_M),
    "pushed down": (
        METHOD,
        "class A: pass\nclass B(A):\n def m(self): pass",
        "from .lib import A\ndef use(a: A): a.m()",
    ),
    "base dropped": (
        "class B:\n def m(self): pass\nclass A(B): pass",
        "class B:\n def m(self): pass\nclass A: pass",
        USE_M + " #!",
    ),
    "constructor": (
        "class A: pass",
        "class A:\n def __init__(self, a): pass",
        "from .lib import A\nclass B(A): pass\nA() #!\nB() #!",
    ),
    "super": (
        "class A:\n def __init__(self, a): pass",
        "class A:\n def __init__(self): pass",
        "from .lib import A\nclass B(A):\n def __init__(self):\n  super().__init__(1) #!",
    ),
    "field": (DATA, DATA + " b: int = field(repr=False)", "from .lib import D\nD(1) #!"),
    "optional fields": (
        DATA,
        DATA + " b: int = 1\n c: ClassVar[int]\n d: int = field(init=False)",
        "from .lib import D\nD(1)",
    ),
}

TS = "export function f(a: number) {}\n"
IMPORT_F = "import { f } from './lib'"
TYPESCRIPT = {
    "required": (TS, "export function f(a: number, b: string) {}", IMPORT_F + "\nf(1) //!"),
    "fewer": (TS, "export function f() {}", IMPORT_F + "\nf(1) //!"),
    "optional": (TS, "export function f(a: 1, b?: 1, c = 1, ...d: 1[]) {}", IMPORT_F + "\nf(1)"),
    "void": (TS, "export function f(a: number, b: void) {}", IMPORT_F + "\nf(1)"),
    "overloads": (
        TS,
        "export function f(a: number): void\nexport function f(a: 1, b: 2): void\n"
        "export function f(a: any, b?: any) {}",
        IMPORT_F + "\nf(1)",
    ),
    "declared": (TS, "export const f: Handler = () => {}", IMPORT_F + "\nf(1)"),
    "expected": (TS, "export function f() {}", IMPORT_F + "\n// @ts-expect-error\nf(1)"),
    "indexed": (
        "export class A { m = 1 }",
        "export class A {}",
        "import { A } from './lib'\nnew A()['m']",
    ),
    "unexported": (TS, "function f(a: number) {}\nexport {}", IMPORT_F + " //!"),
    "star": (TS, "export * from 'elsewhere'", IMPORT_F),
    "file": (TS, None, IMPORT_F + " //!"),
    "type": ("export type T = 1", "export type U = 1", "import type { T } from './lib' //!"),
    "method": (
        "export class A { m() {} }",
        "export class A { constructor(a: string) {} }",
        "import { A } from './lib'\nconst a = new A() //!\na.m() //!",
    ),
}
JAVASCRIPT = {
    "arity": ("export function f(a) {}", "export function f() {}", IMPORT_F + "\nf(1)"),
    "removed": ("export function f(a) {}", "export function g() {}", IMPORT_F + " //!"),
    "required": (
        "exports.f = () => 1",
        "exports.g = () => 1",
        "const lib = require('./lib')\nlib.f() //!",
    ),
}

GO_F = "func F(a int) int { return a }\n"
GO = {
    "required": (GO_F, "func F(a, b int) int { return a }", "func u() {\nF(1) //!\n}"),
    "variadic": (GO_F, "func F(a ...int) int { return 1 }", "func u() { F(1) }"),
    "spread results": (GO_F, "func F(a, b int) int { return a }", "func u() { F(pair()) }"),
    "results": (
        GO_F,
        "func F(a int) (int, error) { return a, nil }",
        "func u() {\nx := F(1) //!\nF(x)\n}",
    ),
    "removed": (GO_F, "func G() {}", "func u() {\nF(1) //!\n}"),
    "promoted": (
        "type A struct{}\nfunc (A) M() {}\nfunc (A) N() {}",
        "type B struct{}\ntype A struct{ B }\nfunc (B) M() {}",
        "func u(a A) {\na.M()\na.N() //!\n}",
    ),
}

JAVA_F = "class Lib { void f(int a) {} }"
USE_JAVA = "class Use { void u(Lib x) {\nx.f(1); %s\n} }"
JAVA = {
    "required": (JAVA_F, "class Lib { void f(int a, int b) {} }", USE_JAVA % "//!"),
    "type": (JAVA_F, "class Lib { void f(String a) {} }", USE_JAVA % "//!"),
    "widened": (JAVA_F, "class Lib { void f(long a) {} void f() {} }", USE_JAVA % ""),
    "varargs": (JAVA_F, "class Lib { void f(Object... a) {} }", USE_JAVA % ""),
    "removed": (JAVA_F, "class Lib {}", USE_JAVA % "//!"),
    "outside base": (JAVA_F, "class Lib extends x.Base { void f() {} }", USE_JAVA % ""),
    "lombok": (JAVA_F, "import lombok.Data;\n@Data class Lib {}", USE_JAVA % ""),
    "constructor": (
        "class Lib {}",
        "class Lib { Lib(int a) {} }",
        "class Use { Object x =\nnew Lib(); //!\n}",
    ),
}

CASES = {
    f"{suffix}_{name.replace(' ', '_')}": (suffix, header, *case)
    for suffix, header, cases in (
        ("py", "", PYTHON),
        ("ts", "", TYPESCRIPT),
        ("js", "", JAVASCRIPT),
        ("go", "package {};\n", GO),
        ("java", "package {};\n", JAVA),
    )
    for name, case in cases.items()
}


def files_of(name):
    suffix, header, *texts = CASES[name]
    old, new, use = (text and f"{header.format(name)}{text}\n" for text in texts)
    return f"{name}/lib.{suffix}", old, new, f"{name}/use.{suffix}", use


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    before, edits = {"go.mod": "module app\n"}, {}
    for library, old, new, user, use in map(files_of, CASES):
        before |= {library: old, user: use}
        edits[library] = new
    workspace = Workspace(tmp_path_factory.mktemp("home"))
    index(workspace, app=before)
    findings = broken_callers(change_of(workspace, before, edits))
    return {(each.path, each.start_line) for finding in findings for each in finding.evidence}


@pytest.mark.parametrize("name", CASES)
def test_exactly_the_broken_lines_are_reported(reported, name):
    *_, user, use = files_of(name)
    marked = {number for number, line in enumerate(use.split("\n"), 1) if line.endswith("!")}
    assert {line for path, line in reported if path == user} == marked
