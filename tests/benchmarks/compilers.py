"""Independent judges of broken code: each lists the lines at which a compiler objects."""

import ast
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import CACHE, run, unpacked

_SCRATCH = tempfile.TemporaryDirectory()


class Complaint(NamedTuple):
    path: str
    line: int
    message: str
    is_about_binding: bool  # A name that is missing, or arguments that do not fit.


def _output(*command, cwd):
    done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True)
    return done.stdout + done.stderr


def _npm(package, version):
    return unpacked({"registry": "npm", "package": package, "version": version})


def python(root, library):
    options = "--check-untyped-defs --no-site-packages --config-file= --no-error-summary"
    packages = [x.parent.name for x in root.glob("*/__init__.py")]
    command = sys.executable, "-m", "mypy", *options.split(), f"--cache-dir={_SCRATCH.name}"
    text = _output("env", f"MYPYPATH={library or ''}", *command, *packages, cwd=root)
    binding = r"\[(attr-defined|call-arg|name-defined|import-not-found)\]"
    for path, line, message in re.findall(r"^(\S+\.py):(\d+): error: (.*)", text, re.M):
        yield Complaint(path, int(line), message, bool(re.search(binding, message)))
        # mypy names a missing module only once in a file.
        if "[import-not-found]" in message and (root / path).exists():
            lines = (root / path).read_text().split("\n")
            start = lines[int(line) - 1].partition(" import ")[0] + " import "
            again = (n for n, text in enumerate(lines, 1) if text.startswith(start))
            yield from (Complaint(path, number, message, True) for number in again)
        if missing := re.match(r'Module "[\w.]+" has no attribute "(\w+)"', message):
            yield from _uses_of_import(root, path, int(line), missing[1], message)
    yield from _imports_never_spelled(root, library) if library else ()


def _uses_of_import(root, path, line, name, message):
    """mypy objects once, on the first line of the import, and not where the name stands."""
    nodes = list(ast.walk(ast.parse((root / path).read_text()))) if (root / path).exists() else []
    imports = (x for x in nodes if isinstance(x, ast.ImportFrom) and x.lineno == line)
    for alias in (x for each in imports for x in each.names if x.name == name):
        uses = (x for x in nodes if isinstance(x, ast.Name) and x.id == (alias.asname or name))
        yield from (Complaint(path, each.lineno, message, False) for each in (alias, *uses))


def _imports_never_spelled(root, library):
    """mypy takes any name from a module with `__getattr__`, even one that its package never has."""
    words = {x for path in library.rglob("*.py") for x in re.findall(r"\w+", path.read_text())}
    for path in root.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and not node.level:
                is_ours = (library / node.module.partition(".")[0]).is_dir()
                for each in node.names if is_ours else ():
                    if each.name not in {*words, "*"}:
                        yield Complaint(str(path.relative_to(root)), each.lineno, each.name, True)


def typescript(root, _):
    files = [x.relative_to(root) for x in sorted(root.rglob("*.ts*"))]
    options = "--noEmit --jsx preserve --skipLibCheck "
    options += "--target es2020 --lib es2020 --moduleResolution node"
    text = _output(
        "node", _npm("typescript", "5.6.3") / "bin/tsc", *options.split(), *files, cwd=root
    )
    binding = {
        "2304",
        "2305",
        "2307",
        "2339",
        "2459",
        "2551",
        "2554",
        "2555",
        "2575",
        "2614",
        "2724",
    }
    for path, line, code, message in re.findall(
        r"^(.+)\((\d+),\d+\): error TS(\d+): (.*)", text, re.M
    ):
        yield Complaint(path, int(line), message, code in binding)


def go(root, _):
    checker = CACHE / "go-check"
    program = shutil.which("go") or CACHE / "conda-go/bin/go"
    if not checker.exists():
        source = Path(__file__).with_name("go_check.go")
        run(program, "build", "-o", checker, source, env={"CGO_ENABLED": "0"})
    text = run(checker, cwd=root, env={"GOROOT": run(program, "env", "GOROOT").strip()})
    binding = r"undefined|(not enough|too many) arguments|assignment mismatch|unknown field"
    for path, line, message in re.findall(r"^(\S+\.go):(\d+):\d+: (.*)", text, re.M):
        yield Complaint(path, int(line), message, bool(re.search(binding, message)))


def java(root, _):
    files = [x.relative_to(root) for x in sorted(root.rglob("*.java"))]
    options = "-proc:none -nowarn -Xmaxerrs 100000 -XDshould-stop.ifError=FLOW -encoding ISO-8859-1"
    with tempfile.TemporaryDirectory() as classes:
        text = _output(
            "javac",
            "-J-XX:TieredStopAtLevel=1",
            *options.split(),
            "-Xdiags:verbose",
            "-d",
            classes,
            *files,
            cwd=root,
        )
    binding = r"cannot find symbol|cannot be applied|no suitable|does not exist"
    for path, line, message in re.findall(r"^(\S+\.java):(\d+): error: (.*)", text, re.M):
        yield Complaint(path, int(line), message, bool(re.search(binding, message)))


COMPILERS = {"python": python, "typescript": typescript, "go": go, "java": java}
