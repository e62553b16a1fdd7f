"""Turns the names in reports into test ids: `path::Name::name[case]`, from the repository's root.

jest and vitest give `path::full title`, Go `path_test.go::TestX/sub`, and Java
`path::Class::method`. A file that failed to load is its path alone.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from warehouse.builds.paths import Files, is_absolute, portable
from warehouse.builds.records import CaseName, Phase
from warehouse.store.snapshot import Snapshot, literals

_SCRIPT = r"\.([cm]?[jt]sx?|vue|svelte)$"
_CLASS_FILES = (".java", ".kt", ".scala", ".groovy")
_is_script = re.compile(_SCRIPT).search
_GO_TEST = re.compile(r"(Test|Example|Benchmark|Fuzz)\w*(/|$)")
_TITLE = r"""\b(?:describe|it|test|suite)\b[.\w]*\s*\(\s*(['"`])((?:\\.|(?!\1).)*)\1"""
_PHASES: dict[str, Phase] = {"setup": "setup", "run": "run", "teardown": "teardown"}

_Place = tuple[str, list[str]]  # A file, and the names within it.


class Names:
    """Reads no more of the repository than the names that it is asked about need."""

    def __init__(self, snapshot: Snapshot, repo: str) -> None:
        self._snapshot = snapshot
        self._of_repo = f"source = {literals([repo])}"
        self._places: dict[str, list[_Place]] = {}
        self._matches: dict[str, list[str]] = {}

    @cached_property
    def files(self) -> Files:
        rows = self._snapshot.rows(f"select path from stored_files where {self._of_repo}")
        return Files(path for (path,) in rows)

    def id_of(self, key: str, stored: str | None = None) -> str:
        """For a `CaseName.key`. A test that is not in the repository gets a guess."""
        if stored and stored.partition("::")[0] in self.files.paths:
            return stored
        case = CaseName.from_key(key)
        return self.find(case) or stored or _guessed(case)

    def find(self, case: CaseName) -> str | None:
        if script := _script_of(case):
            return self._scripted(script, case)
        return self._in_go(case) or self._dotted(case) or self._in_file(case) or self._titled(case)

    def context(self, context: str) -> tuple[str, Phase] | None:
        """The test and phase of a coverage context; None if it names no test."""
        name, _, last = context.rpartition("|")  # A case's id may hold "|" too.
        name, phase = (name, _PHASES[last]) if last in _PHASES else (context, _PHASES["run"])
        file, joint, inner = name.partition("::")
        file = file.rpartition("|")[2]  # After the label that `--context` adds.
        if joint:
            found = self._one([(each, []) for each in self._matching(file)], inner.split("::")[0])
            return f"{found[0] if found else portable(file)}::{inner}", phase
        suite, _, function = file.rpartition(".")  # As `dynamic_context` writes them.
        if test := self._dotted(CaseName("", suite, function)) if suite else None:
            return test, phase
        whole_files = self._matching(file) if file else []
        return (whole_files[0], phase) if len(whole_files) == 1 else None

    def _matching(self, path: str) -> list[str]:
        if path not in self._matches:
            self._matches[path] = self.files.matching(path)
        return self._matches[path]

    def _scripted(self, script: str, case: CaseName) -> str | None:
        title, files = _title_of(case), self._matching(script)
        if len(files) > 1:
            files = [path for path in files if path in self._files_titled(title)]
        return _joined(files[0], title) if len(files) == 1 else None

    def _titled(self, case: CaseName) -> str | None:
        """jest-junit names no file unless it is told to."""
        files = self._files_titled(case.name) if case.suite == case.name else []
        return _joined(files[0], case.name) if len(files) == 1 else None

    def _files_titled(self, title: str) -> list[str]:
        """Those whose own titles, put end to end, make this one."""
        words = title.split()
        reached: dict[int, set[str]] = {}  # The files that explain the first so many words.
        for end in range(1, len(words) + 1):
            reached[end] = set(self._titles.get(" ".join(words[:end]), ()))
            for start in filter(reached.get, range(1, end)):
                reached[end] |= reached[start] & self._titles.get(" ".join(words[start:end]), set())
        return sorted(reached.get(len(words), ()))

    def _in_go(self, case: CaseName) -> str | None:
        if not _GO_TEST.match(case.name) or not self.files.named("go.mod"):
            return None
        for module, root in self._go_modules:
            if f"{case.suite}/".startswith(f"{module}/"):
                folder = (root + case.suite[len(module) :]).strip("/")
                if case.name == "TestMain":  # How a package that failed to build is reported.
                    return folder or "."
                files = self._definitions.get(case.name.partition("/")[0], ())
                found = (x for x in files if posixpath.dirname(x) == folder and x.endswith(".go"))
                return next((_joined(path, case.name) for path in sorted(found)), None)
        return None

    def _dotted(self, case: CaseName) -> str | None:
        dotted, name = (case.suite, case.name) if case.suite else (case.name, "")
        if dotted not in self._places:
            self._places[dotted] = self._places_of(dotted.partition("$")[0].split("."))
        if not (place := self._one(self._places[dotted], name)):
            return None
        path, inner = place
        if path.endswith(_CLASS_FILES):
            method = re.sub(r"^(\w+)(\(.*?\)|\{.*?\})", r"\1", name)
            return _joined(path, *dotted.rpartition(".")[2].split("$"), method)
        return _joined(path, *inner, name)

    def _places_of(self, parts: list[str]) -> list[_Place]:
        """A dotted name does not say where the path ends and the class begins."""
        for cut in range(len(parts), 0, -1):
            if (path := "/".join(parts[:cut]) + ".py") in self.files.paths:
                return [(path, parts[cut:])]
        for cut in range(len(parts), 0, -1):
            stem = "/".join(parts[:cut])
            endings = (".py", *_CLASS_FILES) if cut == len(parts) else (".py",)
            paths = [stem + ending for ending in endings] + [".".join(stem.rsplit("/", 1))]
            if found := [each for path in paths for each in self._matching(path)]:
                return [(path, parts[cut:]) for path in found]
        # A class that is not public need not have a file of its own, nor a folder its package's.
        is_class = parts[-1][:1].isupper() and len(parts) > 1
        files = self._definitions.get(parts[-1], ()) if is_class else ()
        classes = [path for path in files if path.endswith(_CLASS_FILES)]
        return [(path, []) for path in classes if f"/{parts[-2]}/" in f"/{path}"]

    def _in_file(self, case: CaseName) -> str | None:
        """The last resort for pytest, whose `file` is the base class's for an inherited test."""
        files = self._matching(case.file) if case.file else []
        if len(files) != 1:
            return None
        classes = case.suite.partition(f"{posixpath.basename(files[0]).partition('.')[0]}.")[2]
        return _joined(files[0], *classes.split("."), case.name)

    def _one(self, places: Sequence[_Place], name: str) -> _Place | None:
        if len(places) > 1:
            own = re.split(r"[\[(]", name)[0]
            places = [
                (path, inner)
                for path, inner in places
                if path in self._definitions.get(inner[0] if inner else own, ())
            ]
        return places[0] if len(places) == 1 else None

    @cached_property
    def _definitions(self) -> dict[str, list[str]]:
        sql = f"""select name, list(distinct path) from stored_symbols where {self._of_repo}
                  and (is_test or kind = 'class') group by name"""
        return dict(self._snapshot.rows(sql))

    @cached_property
    def _go_modules(self) -> list[tuple[str, str]]:
        """The name and folder of each, the longest name first."""
        found = [
            (named[1], posixpath.dirname(path))
            for path, text in self._texts(f"path in ({literals(self.files.named('go.mod'))})")
            if (named := re.search(r'^\s*module\s+"?([^\s"]+)', text, re.MULTILINE))
        ]
        return sorted(found, key=lambda module: -len(module[0]))

    @cached_property
    def _titles(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for path, text in self._texts(f"role = 'test' and regexp_matches(path, '{_SCRIPT}')"):
            for _, title in re.findall(_TITLE, text):
                found[" ".join(re.sub(r"\\(.)", r"\1", title).split())].add(path)
        return found

    def _texts(self, condition: str) -> list[tuple[str, str]]:
        sql = f"select path, text from stored_files where {self._of_repo} and {condition}"
        return self._snapshot.rows(sql)


def _script_of(case: CaseName) -> str | None:
    if _is_script(case.file):
        return case.file
    is_title = case.suite == case.name and " " in case.name
    return case.suite if not is_title and _is_script(case.suite) else None


def _title_of(case: CaseName) -> str:
    """With spaces between its parts, which is what both runners' `-t` is matched against."""
    if case.name == _script_of(case) or "Test suite failed to run" in (case.suite, case.name):
        return ""
    return case.name if case.suite == case.name else case.name.replace(" > ", " ")


def _guessed(case: CaseName) -> str:
    if (script := _script_of(case)) and not is_absolute(portable(script)):
        return _joined(portable(script), _title_of(case))
    dotted, name = (case.suite, case.name) if case.suite else (case.name, "")
    if module := re.fullmatch(r"((?:[\w-]+\.)*(?:test_\w+|\w+_test|tests))((?:\.\w+)*)", dotted):
        return _joined(f"{module[1].replace('.', '/')}.py", *module[2].split("."), name)
    return _joined(*dict.fromkeys((case.suite, case.name)))


def _joined(*parts: str) -> str:
    return "::".join(filter(None, parts))
