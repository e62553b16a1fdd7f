import pytest

from warehouse.errors import InputError
from warehouse.graph.languages import language_of
from warehouse.review.patterns import checking
from warehouse.review.patterns.queries import PatternFile, compiled, matches
from warehouse.selection.leads import FileChange

AROUND = {
    "go": "package p\nfunc f() {\n%s\n}",
    "java": "class A { void f() { %s } }",
    "cs": "class A { void F() { %s } }",
    "c": "void f() { %s }",
    "rs": "fn f() { %s }",
    "php": "<?php %s",
}
# Each has what must be found, and then what must not.
CASES = [
    ("py", "shell-injection", 'os.system("ls " + name)', 'os.system(f"ls {shlex.quote(name)}")'),
    ("py", "shell-injection", 'run(f"ls {name}", shell=True)', 'run("ls | wc", shell=True)'),
    (
        "py",
        "sql-injection",
        'c.execute(f"select 1 where a = {a}")',
        'c.execute(f"select 1 from {t}")',
    ),
    (
        "py",
        "sql-injection",
        'c.execute("select 1 where a = %s" % a)',
        'c.execute("select 1 where a = %s", a)',
    ),
    (
        "py",
        "sql-injection",
        'c.execute("select 1 where a = " + a)',
        'c.execute(f"select 1 from {t} where a = %s", a)',
    ),
    ("py", "eval", "eval(text)", "model.eval(text)"),
    ("py", "unsafe-deserialization", "yaml.load(f, yaml.Loader)", "yaml.load(f, yaml.CSafeLoader)"),
    ("py", "unsafe-deserialization", "yaml.unsafe_load(f)", "yaml = YAML()\nyaml.load(f)"),
    ("py", "unsafe-deserialization", "yaml.load(f, Loader=UnsafeLoader)", "yaml.safe_load(f)"),
    ("py", "tls-unverified", "requests.get(u, verify=False)", "archive.open(u, verify=False)"),
    ("py", "swallowed-error", "try: f()\nexcept: pass", "try: f()\nexcept KeyError: pass"),
    ("py", "debugger", "breakpoint()", "debugger.breakpoint()"),
    ("py", "assert-on-tuple", "assert (a, 'why')", "assert (a, b) == c, (a, b)"),
    ("js", "shell-injection", "execSync(`ls ${name}`)", "pattern.exec(`ls ${name}`)"),
    (
        "ts",
        "sql-injection",
        "db.query(`select 1 where a = ${a}`)",
        "db.query(sql`select 1 where a = ${a}`)",
    ),
    ("tsx", "eval", "eval(text)", "eval('require')"),
    (
        "js",
        "html-injection",
        "e.innerHTML = `<b>${name}</b>`",
        "e.innerHTML = `<b>${escape(name)}</b>`",
    ),
    ("js", "tls-unverified", "f({rejectUnauthorized: false})", "f({rejectUnauthorized: true})"),
    ("js", "debugger", "debugger;", "// debugger;"),
    ("ts", "focused-test", "it.only('a', f)", "query.only('a', f)"),
    (
        "go",
        "shell-injection",
        'exec.Command("sh", "-c", "ls "+name)',
        'exec.Command("ls", "-c", "a"+name)',
    ),
    (
        "go",
        "sql-injection",
        'db.Query(fmt.Sprintf("select 1 where a = %s", a))',
        'db.Query(fmt.Sprintf("select 1 from %s", t))',
    ),
    (
        "go",
        "tls-unverified",
        "c := tls.Config{InsecureSkipVerify: true}",
        "c := tls.Config{InsecureSkipVerify: x}",
    ),
    (
        "java",
        "shell-injection",
        'Runtime.getRuntime().exec("ls " + name);',
        'Runtime.getRuntime().exec("ls");',
    ),
    (
        "java",
        "sql-injection",
        's.executeQuery("select 1 where a = " + a);',
        's.executeQuery("select 1 where a = " + "?");',
    ),
    ("java", "string-identity", 'f(a == "x");', "f(a == 'x');"),
    (
        "java",
        "swallowed-error",
        "try { f(); } catch (Exception e) {}",
        "try { f(); } catch (Exception ignored) {}",
    ),
    ("rb", "sql-injection", 'User.where("a = #{a}")', 'User.where("#{table}.a = ?", a)'),
    ("rb", "debugger", "binding.pry", "binding.eval"),
    (
        "rs",
        "tls-unverified",
        "b.danger_accept_invalid_certs(true);",
        "b.danger_accept_invalid_certs(false);",
    ),
    ("rs", "debugger", "dbg!(a);", "debug!(a);"),
    ("c", "buffer-overflow", "gets(line);", "fgets(line, 9, stdin);"),
    ("c", "format-string", "printf(line);", "printf(format, line);"),
    (
        "php",
        "shell-injection",
        "system('ls ' . $_GET['a']);",
        "system('ls ' . escapeshellarg($_GET['a']));",
    ),
    ("php", "unsafe-deserialization", "unserialize($_COOKIE['a']);", "unserialize($cached);"),
    (
        "cs",
        "sql-injection",
        'db.FromSqlRaw($"select 1 where a = {a}");',
        'db.FromSql($"select 1 where a = {a}");',
    ),
]
NAMED = '(#set! rule "a") (#set! message "b")'


@pytest.mark.parametrize(("suffix", "rule", "risky", "safe"), CASES)
def test_a_built_in_pattern_tells_a_risk_from_its_near_miss(suffix, rule, risky, safe):
    language = language_of(f"a.{suffix}")
    ours, around = checking.built_in(language.family), AROUND.get(suffix, "%s")
    found = [matches(ours, language.grammar, around % each) for each in (risky, safe)]
    assert [[each.pattern.rule for each in side] for side in found] == [[rule], []]


@pytest.mark.parametrize(
    ("query", "problem"),
    [
        ("\n(no_such_node) @finding", "line 2"),
        (f"((call) @other {NAMED})", "needs a capture @finding"),
        (f'((call) @finding (#matches? @finding "a") {NAMED})', "no predicate #matches?"),
        (f'((call) @finding (#match? @finding "(") {NAMED})', ""),
        ('; Why.\n((call) @finding (#set! rule "a"))', "line 2 needs (#set! message"),
        (f'((call) @finding (#set! priority "urgent") {NAMED})', "high, medium or low"),
    ],
)
def test_a_faulty_query_is_refused_by_name(query, problem):
    with pytest.raises(InputError, match=r"^team\.scm: ") as raised:
        compiled(PatternFile("team.scm", query), "python")
    assert problem in str(raised.value)


def test_a_pattern_that_would_run_for_ever_is_stopped(monkeypatch):
    monkeypatch.setattr(checking, "CPU_SECONDS", 0.2)
    query = f'((identifier) @finding (#match? @finding "^(a+)+$") {NAMED})'
    slow = PatternFile(f"{checking.FOLDER}python.scm", query)
    job = checking.Job(slow, [FileChange("a.py", None, "a" * 60 + "b")])
    assert checking.outcomes([job]) == [f"{slow.name} crashed, or ran for over 0.2 seconds"]
