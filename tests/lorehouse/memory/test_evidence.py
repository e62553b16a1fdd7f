import shutil
import subprocess
import sys

import pytest

from lorehouse.memory.evidence import facts_on, judge
from lorehouse.memory.place import Place
from tests.support.anchors import Anchored
from tests.support.cli import ROOT
from tests.support.memory import indexed_place, make_fact
from warehouse.errors import InputError
from warehouse.memory.facts import Anchor
from warehouse.memory.prints import label_of

TOTAL = """\
def total(items, rate):
    amount = sum(item.price * item.count for item in items)
    return round(amount * (1 + rate), 2)
"""
CART = """\
import os

LIMIT = 30

# Keeps things.
@register
class Cart:
    size = 0

    @cached
    def walk(self, depth):
        # Down we go.
        self.seen = Cart.size
        return self.walk(depth - 1)

    def save(self):
        return self.db.save(self.items)

configure(
    debug=True,
)
"""
SETTINGS = "web:\n  port: 80\n  enabled: true\nworker:\n  queue: mail\n  enabled: true\n"


@pytest.fixture
def code(workspace, tmp_path):
    return Anchored(workspace, tmp_path)


def labels(anchors):
    return [label_of(each.path, each.symbol, each.lines) for each in anchors]


def seen(state):
    return state.state, state.where


def test_a_source_maps_to_what_it_is_about(code, monkeypatch):
    code.commit({"app/cart.py": CART, "app/ci.yml": SETTINGS, "logo.png": b"\0\1\2" * 9})
    monkeypatch.chdir(code.repo.path / "app")
    expected = {
        "app/cart.py:3": ["#LIMIT"],
        "app/cart.py:5": ["#Cart"],
        "app/cart.py:5-17": ["#Cart"],
        "app/cart.py:10-11": ["#Cart.walk"],
        "app/cart.py:12": ["#Cart.walk"],
        "app/cart.py:13": ["#Cart.walk"],
        "app/cart.py:9-18": ["#Cart.walk", "#Cart.save"],
        "app/cart.py:1-3": [":1-1", "#LIMIT"],
        "app/cart.py:18-21": [":19-21"],
        "app/cart.py#save": ["#Cart.save"],
        "app/cart.py::Cart::save": ["#Cart.save"],
        "app/cart.py#L16-L17": ["#Cart.save"],
        "cart.Cart.walk": ["#Cart.walk"],
        "cart.py:3": ["#LIMIT"],
        "../app/cart.py": [""],
        f"{code.repo.path}/app/cart.py:3": ["#LIMIT"],
    }
    for source, ends in expected.items():
        assert labels(code.anchors(source)) == [f"app/cart.py{end}" for end in ends], source
    assert labels(code.anchors("ci.yml:2-3", "logo.png")) == ["app/ci.yml:2-3", "logo.png"]


def test_a_bad_source_is_explained(code, tmp_path):
    (tmp_path / "outside.py").write_text(TOTAL)
    (code.repo.path / "link.py").symlink_to(tmp_path / "outside.py")
    files = {"a.py": TOTAL + "\n\n", "lib/b.py": TOTAL, ".gitignore": ".env", ".env": "A=1"}
    code.commit(files | {"logo.png": b"\0\1\2" * 9})
    for source, message in {
        "a.py:3-1": "no range",
        "a.py:0": "no range",
        "a.py:2-99": "ends at line 5",
        "a.py:5": "blank",
        "a.py:1-x": "names no lines",
        "a.py:": "names no lines",
        "a.py#totl": "did you mean total",
        "gone.py:1": "no file gone.py",
        "../outside.py:1": "outside the repository",
        f"{tmp_path}/outside.py": "outside the repository",
        "link.py:1": "outside the repository",
        ".git/config:1": "no file",
        ".env:1": "git ignores it",
        "lib": "is a folder",
        f"lib/{'x' * 300}:1": "no file",
        "logo.png:1": "not text",
        "total": "a.py#total, lib/b.py#total",
        "nothing": "no file or symbol",
        " ": "empty",
    }.items():
        with pytest.raises(InputError, match=message):
            code.anchors(source)


def test_a_function_is_followed_until_it_changes(code):
    code.commit({"a.py": TOTAL, "b.py": "import os\n"})
    fact = code.fact("a.py:1-3")
    changed, renamed = TOTAL.replace(", 2)", ", 3)"), TOTAL.replace("total", "gross")
    reformatted = TOTAL.replace("(items, rate):", '(\n  items,\n  rate,\n):  # Why.\n    "Doc."')
    for a, b, expected in [
        (f"X = 1\n\n{reformatted}", None, ("fresh", "a.py#total")),
        (renamed, None, ("fresh", "a.py#gross")),
        ("", TOTAL, ("fresh", "b.py#total")),
        (None, renamed, ("fresh", "b.py#gross")),
        (changed, None, ("stale", "a.py#total")),
        ("", changed, ("stale", "b.py#total")),
        ("", changed.replace("total", "gross"), ("stale", "b.py#gross")),
        ("def other(x):\n    return x\n", None, ("invalid", "a.py#total")),
        (None, None, ("invalid", "a.py#total")),
    ]:
        for _ in ("judged", "from the cache"):
            state = code.after(fact, {"a.py": a, "b.py": b})
            assert seen(state) == expected, (a, b)
            if state.state == "stale":
                assert "@@ -1,3 +1,3 @@" in state.diff
                assert "\n+    return round(amount * (1 + rate), 3)" in state.diff


def test_renames_reach_a_symbols_own_mentions_and_no_others(code):
    code.commit({"a.py": CART})
    walk, save, cart, limit = map(code.fact, ("walk", "save", "Cart", "LIMIT"))
    text = CART.replace("Cart", "Basket")
    assert "@@ -16,2 +17,2 @@" in code.after(save, {"a.py": "\n" + CART.replace("db", "s3")}).diff
    assert seen(code.after(cart, {"a.py": text})) == ("fresh", "a.py#Basket")
    text = text.replace("walk", "visit")
    assert seen(code.after(walk, {"a.py": text})) == ("fresh", "a.py#Basket.visit")
    assert code.after(save, {"a.py": CART.replace("save", "delete")}).state != "fresh"
    assert code.after(limit, {"a.py": CART.replace("LIMIT", "ITEM_LIMIT")}).state == "fresh"
    assert (
        code.after(limit, {"a.py": CART.replace("LIMIT = 30", "") + "AGE = 30"}).state == "invalid"
    )


@pytest.mark.parametrize("history", ["kept", "gone", "never committed"])
def test_a_deleted_symbol_does_not_become_its_twin(code, history):
    twin = TOTAL.replace("total", "gross")
    code.repo.write({"a.py": TOTAL + twin, "b.py": TOTAL})
    if history != "never committed":
        code.commit()
    fact = code.fact("a.py#total")
    code.repo.write({"a.py": twin})
    if history == "gone":
        code.forget_history()
    assert code.after(fact).state == "invalid"
    assert code.after(fact, {"b.py": None, "lib/b.py": TOTAL}).state == "invalid"
    assert seen(code.after(fact, {"b.py": TOTAL, "lib/b.py": None, "c.py": TOTAL})) == (
        "fresh",
        "c.py#total",
    )


def test_a_new_classs_boilerplate_is_not_a_deleted_method(code):
    def model(name):
        return f"class {name}:\n    def __str__(self):\n        return self.name\n"

    code.commit({"a.py": model("A") + model("B")})
    fact = code.fact("A.__str__")
    assert code.after(fact, {"a.py": model("B"), "c.py": model("C")}).state == "invalid"
    assert seen(code.after(fact, {"a.py": model("D") + model("B")})) == ("fresh", "a.py#D.__str__")


def test_overloads_are_told_apart(code):
    one, two = "int f(int a) { return a; }\n", "int f(String s) { return s.length(); }\n"
    code.commit({"A.java": f"class A {{\n{one}{two}}}\n"})
    fact = code.fact("A.java:2")
    assert seen(code.after(fact, {"A.java": f"class A {{\n{two}{one}}}"})) == (
        "fresh",
        "A.java#A.f~2",
    )
    assert code.after(fact, {"A.java": f"class A {{\n{two}}}"}).state == "invalid"


# The first line of each that holds `caller` is anchored. `help` takes `int a`, spelled `@`.
LANGUAGES = {
    "a.py": ("def help(@): return 1\ndef caller(n): return help(n) + caller(n - 7)\n", "a", "a, b"),
    "a.js": ("function help(@) {}\nconst caller = (n) => help(n) + caller(n - 7)\n", "a", "a, b"),
    "a.ts": (
        "function help(@) {}\nexport function caller(n: N) { help(n); caller(n - 7) }\n",
        "a: number",
        "a: string",
    ),
    "a.go": (
        "package a\nfunc help(@) {}\nfunc caller(n int) { help(n); caller(n - 7) }\n",
        "a int",
        "a int64",
    ),
    "A.java": (
        "class A {\nvoid help(@) {}\nvoid caller(int n) { help(n); caller(n - 7); }\n}\n",
        "int a",
        "long a",
    ),
    "a.rs": ("fn help(@) {}\nfn caller(n: i32) { help(n); caller(n - 7); }\n", "a: i32", "a: u8"),
    "a.c": ("void help(@) {}\nvoid caller(int n) { help(n); caller(n - 7); }\n", "int a", "long a"),
    "a.cc": ("void help(@) {}\nvoid caller(int n) { help(n); caller(n - 7); }\n", "int a", "T a"),
    "a.cs": (
        "class A {\nvoid help(@) {}\nvoid caller(int n) { help(n); caller(n - 7); }\n}\n",
        "int a",
        "long a",
    ),
    "a.rb": ("def help(@)\nend\ndef caller(n)\n  help(n) + caller(n - 7)\nend\n", "a", "a, b"),
    "a.kt": ("fun help(@) {}\nfun caller(n: Int) { help(n) + caller(n - 7) }\n", "a: Int", "a: T"),
    "a.php": (
        "<?php\nfunction help(@) {}\nfunction caller($n) { help($n); caller($n - 7); }\n",
        "$a",
        "$a, $b",
    ),
}


@pytest.mark.parametrize("path", LANGUAGES)
def test_every_language_is_judged_by_symbol(code, path):
    template, before, after = LANGUAGES[path]
    text = template.replace("@", before)
    code.repo.write({path: text})
    fact = code.fact(f"{path}:{text[: text.index('caller')].count(chr(10)) + 1}")
    assert fact.evidence[0].symbol.endswith("caller")
    comment = "# Why." if path.endswith((".py", ".rb")) else "// Why."
    reformatted = text.replace("\n", f"  {comment}\n\n").replace("n - 7", " n  -  7 ")
    assert code.after(fact, {path: reformatted}).state == "fresh"
    assert code.after(fact, {path: text.replace("7", "8")}).cause == "changed"
    flagged = code.after(fact, {path: template.replace("@", after)})
    assert (flagged.state, flagged.cause) == ("stale", "callee")
    moved = code.after(fact, {path: None, f"lib/{path}": text.replace("caller", "runner")})
    assert (moved.state, moved.path, moved.symbol[-6:]) == ("fresh", f"lib/{path}", "runner")


def test_what_leads_a_definition_is_part_of_it(code):
    files = {
        "a.rs": "#[derive(Debug)]\nstruct A { x: i32 }\n",
        "a.ts": "class A {\n  @Get('Debug')\n  f() {}\n}\n",
        "A.java": "class A {\n  @Debug\n  int x = 1;\n}\n",
        "a.cc": "template <class Debug>\nvoid f() {}\n",
        "a.prisma": 'model A {\n  id Int @map("Debug")\n}\n',
    }
    code.repo.write(files)
    for path, text in files.items():
        fact = code.fact(f"{path}:{text[: text.index('Debug')].count(chr(10)) + 1}")
        assert fact.evidence[0].symbol not in ("", "A" * (path != "a.rs")), path
        assert code.after(fact, {path: text.replace("Debug", "Other")}).state == "stale", path


def test_only_a_callees_signature_flags_its_callers(code):
    caller = "from tax import total\n\ndef pay(cart):\n    return total(cart, 0.2)\n"
    code.commit({"tax.py": TOTAL, "pay.py": caller})
    fact = code.fact("pay")
    for text in (TOTAL.replace(", 2)", ", 3)"), TOTAL.replace("rate):", "rate: float) -> float:")):
        assert code.after(fact, {"tax.py": text}).state == "fresh"
    for text in (TOTAL.replace("rate):", "rate, tip=0):"), f"async {TOTAL}"):
        state = code.after(fact, {"tax.py": text})
        assert state.reason == "it calls tax.py#total, whose signature changed"
        assert "-def total(items, rate):" in state.diff
    assert "is gone" in code.after(fact, {"tax.py": ""}).reason
    assert code.after(fact, {"tax.py": "from vat import total", "vat.py": TOTAL}).state == "fresh"


@pytest.mark.parametrize("is_indexed", [True, False])
def test_a_callee_is_found_in_another_file_of_its_package(code, is_indexed):
    helper = "package a\nfunc help(n int) {}\n"
    code.commit({"go.mod": "module a\n", "a.go": helper})
    if is_indexed:
        indexed_place(code.workspace, code.repo)
    code.repo.write({"b.go": "package a\nfunc Run() { help(1) }\n"})
    assert code.after(code.fact("Run"), {"a.go": helper.replace("int", "uint")}).cause == "callee"


def test_a_file_that_was_never_fully_parsed_says_so(code):
    text = "int f(void) { return 1; }\nint g(void) { each(x) in y @ }\n"
    code.repo.write({"a.c": text})
    fact = code.fact("a.c:1")
    state = code.after(fact, {"a.c": f"/* Why. */\n{text}"})
    assert state.state == "fresh"
    assert "partly parsed" in state.reason
    assert code.after(fact, {"a.c": text.replace("1", "2")}).cause == "changed"
    assert code.after(fact, {"a.c": text.partition("\n")[2]}).cause == "unknown"


def test_a_file_that_does_not_parse_is_neither_fresh_nor_invalid(code):
    code.commit({"a.py": TOTAL})
    fact = code.fact("total")
    for files in (
        {"a.py": f"{TOTAL}def broken(:\n"},
        {"a.py": "def total(items, rate\n"},
        {"a.py": "", "b.py": "def total(items, rate\n"},
    ):
        state = code.after(fact, files)
        assert (state.state, state.cause) == ("stale", "unknown")
        assert "does not parse" in state.reason


@pytest.mark.parametrize("is_committed", [True, False])
def test_lines_follow_their_text(code, is_committed):
    prose = "# Deploys\n\nNever deploy\non a Friday.\n\nAsk first.\n"
    code.repo.write({"ci.yml": SETTINGS, "a.md": prose, "a.py": CART})
    if is_committed:
        code.commit()
    port, enabled, friday, call = map(code.fact, ("ci.yml:2", "ci.yml:3", "a.md:3-4", "a.py:19-21"))
    for fact, path, text, expected in [
        (port, "ci.yml", "# CI\n" + SETTINGS.replace("80", "80  # Web."), ("fresh", "ci.yml:3-3")),
        (port, "ci.yml", SETTINGS.replace("80", "8080"), ("stale", "ci.yml:2-2")),
        (port, "ci.yml", SETTINGS.replace("  port: 80\n", ""), ("invalid", "ci.yml:2-2")),
        (enabled, "ci.yml", f"a: 1\nb: 2\nc: 3\n{SETTINGS}", ("fresh", "ci.yml:6-6")),
        (enabled, "ci.yml", SETTINGS.replace("true", "false", 1), ("stale", "ci.yml:3-3")),
        (friday, "a.md", prose.replace("deploy\non", "deploy on"), ("fresh", "a.md:3-3")),
        (friday, "a.md", prose.replace("Friday", "Monday"), ("stale", "a.md:3-4")),
        (call, "a.py", "configure(debug=True)\n", ("fresh", "a.py:1-1")),
        (call, "a.py", CART.replace("True", "False"), ("stale", "a.py:19-21")),
    ]:
        assert seen(code.after(fact, {path: text})) == expected, text
    assert seen(code.after(port, {"ci.yml": None, "x/ci.yaml": SETTINGS})) == (
        "fresh",
        "x/ci.yaml:2-2",
    )


def test_a_whole_file_is_followed_when_renamed(code):
    code.commit({"a.py": CART, "copy.py": CART})
    fact = code.fact("a.py")
    assert code.after(fact, {"a.py": None}).state == "invalid"
    assert seen(code.after(fact, {"b.py": f"# New.\n{CART}"})) == ("fresh", "b.py")
    assert seen(code.after(fact, {"b.py": CART.replace("30", "31")})) == ("stale", "b.py")


def test_uncommitted_code_shows_its_diff_without_its_secrets(code, tmp_path):
    secret = "ghp_" + "aB3dE6gH9j" * 3 + "K2mN5p"
    text = f'def login():\n    token = "{secret}"\n    return send(token, 1)\n'
    code.repo.write({"new.py": text})
    fact = code.fact("new.py:2")
    state = code.after(fact, {"new.py": text.replace("1)", "2)")})
    assert "-    return send(token, 1)" in state.diff
    kept = [each.read_text() for each in (tmp_path / "notes").rglob("*.txt")]
    assert kept
    assert secret not in repr((state, kept))
    assert code.after(fact, {"new.py": text.replace("K2m", "X7y")}).state == "stale"


def test_a_fact_is_judged_when_its_commit_is_gone(code):
    code.commit({"a.py": TOTAL})
    fact = code.fact("total")
    code.repo.write({"a.py": None, "b.py": f"import os\n{TOTAL}"})
    code.forget_history()
    assert seen(code.after(fact)) == ("fresh", "b.py#total")
    state = code.after(fact, {"b.py": TOTAL.replace("2", "3")})
    assert (*seen(state), state.diff) == ("stale", "b.py#total", None)
    assert "not in this clone" in state.reason


def test_without_a_checkout_the_indexed_commit_is_judged(code):
    code.commit({"a.py": TOTAL})
    fact = code.fact("total")
    code.commit({"a.py": TOTAL.replace("2", "3")})
    indexed_place(code.workspace, code.repo)
    code.repo.write({"a.py": TOTAL})
    [judged] = judge(Place(code.workspace, "shop"), code.notebook, [fact])
    assert judged.state == "stale"
    assert judged.anchors[0].diff
    code.repo.path.rename(code.repo.path.with_name("elsewhere"))
    shutil.rmtree(code.workspace.home / "cache")
    assert judge(Place(code.workspace, "shop"), code.notebook, [fact])[0].state == "stale"


def test_a_fact_without_fingerprints_is_judged_from_its_commit(code, tmp_path):
    commit = code.commit({"a.py": TOTAL})
    fact = make_fact("By hand", evidence=(Anchor("a.py", "total", commit=commit),))
    assert code.after(fact, {"a.py": f"# Why.\n{TOTAL}"}).state == "fresh"
    assert code.after(fact, {"a.py": TOTAL.replace("2", "3")}).diff
    assert "never been verified" in code.after(make_fact("By hand", "a.py", "total")).reason
    (tmp_path / "outside.py").write_text(TOTAL)
    assert code.after(make_fact("By hand", "../outside.py", "total")).state == "invalid"


def test_facts_are_found_where_their_code_moved(code):
    code.commit({"a.py": TOTAL + CART})
    moved, stayed = code.fact("total"), code.fact("save")
    code.notebook.put([moved, stayed])
    for text in (TOTAL.replace("total", "gross"), TOTAL.replace("round", "floor")):
        code.repo.write({"a.py": CART, "b.py": text})
        assert facts_on(code.place, code.notebook, ["b.py"]) == [moved]


def test_a_damaged_cache_is_only_slower(code):
    code.commit({"a.py": TOTAL})
    fact = code.fact("total")
    code.after(fact, {"a.py": ""})
    (code.workspace.home / "cache/freshness.sqlite").write_text("Not a database. " * 99)
    assert [code.after(fact).state for _ in range(2)] == ["invalid", "invalid"]


def test_judging_imports_no_parser_until_it_must():
    heavy = "{'tree_sitter', 'duckdb', 'pyarrow'} & set(sys.modules)"
    script = f"import sys, lorehouse.memory.status; assert not {heavy}"
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT)


@pytest.mark.parametrize("source", ["b.py#total", "b.py"])
def test_a_fact_follows_an_uncommitted_move_that_is_undone(code, source):
    code.commit({"a.py": TOTAL})
    code.repo.write({"a.py": None, "b.py": TOTAL})
    fact = code.fact(source)
    state = code.after(fact, {"a.py": TOTAL, "b.py": None})
    assert seen(state) == ("fresh", source.replace("b.py", "a.py"))


def test_a_fact_follows_an_uncommitted_rename_that_is_undone(code):
    code.commit({"a.py": TOTAL})
    code.repo.write({"a.py": TOTAL.replace("total", "gross")})
    fact = code.fact("gross")
    assert seen(code.after(fact, {"a.py": TOTAL})) == ("fresh", "a.py#total")


@pytest.mark.parametrize("source", ["b.py#total", "b.py"])
def test_an_uncommitted_copy_does_not_become_its_original(code, source):
    code.commit({"a.py": TOTAL})
    code.repo.write({"b.py": TOTAL})
    assert code.after(code.fact(source), {"b.py": None}).state == "invalid"
