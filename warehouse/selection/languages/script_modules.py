"""The ways to a JavaScript module that the graph does not follow."""

import posixpath
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from warehouse.graph.languages import language_of
from warehouse.graph.linking.project import join
from warehouse.selection.code import Code, folders_of
from warehouse.selection.languages.braced import matches
from warehouse.selection.leads import Everything, Lead, Loads, Runs, Tests
from warehouse.text.roles import role_of

_TEST_NAME = re.compile(r"([./-](test|spec|e2e-spec|cy)(-d)?|^(test|spec))\.[cm]?[jt]sx?$")
_SETTINGS = re.compile(
    r"(^|/)(package\.json|\.mocharc[^/]*|angular\.json"
    r"|(jest|vite|vitest|karma|playwright|cypress|ava|babel)[.-][^/]*\.([cm]?[jt]s|json))$"
)
_FOUND_BY_NAME = re.compile(r"(^|/)src/setupTests\.\w+$|(^|/)cypress/support/")
_COMPONENTS = (".vue", ".svelte", ".astro", ".mdx", ".html")
_SUFFIX = re.compile(r"(\.d)?\.([cm]?[jt]sx?|vue|svelte|astro|mdx|html)(\?\w+)?$")
_PLATFORM = re.compile(r"\.(native|ios|android|web|browser|node|server|client)$")
_QUOTED = re.compile(r"""(["'`])([\w@~#$<.][^"'`\s]*)\1""")
_COMPUTED = re.compile(
    r"""\b(?:require|import|requireActual|importActual)\(\s*(?:/\*.*?\*/\s*)?
            (?!["'][^"'\n]*["']\s*[,)])(?:["'`]([^"'`$\n]*))?(?=\S)
      | \b(?:import\.meta\.glob\w*(?:<[^(]*>)?|require\.context)\(\s*(?:["'`]([^"'`*{\n]*))?""",
    re.VERBOSE,
)
_KEYWORD = re.compile(r"\b(import|export|require)\b")
_TYPE_IMPORT = re.compile(r"\s*(import|export) type\s+(?!from\b)[^;]*;?\s*")
_WHOLE = re.compile(r"\b(require|import)\s*\(")
_NAMESPACE = re.compile(r"\*\s*as\s+([\w$]+)")
_DEFAULT_EXPORT = re.compile(r"^export default ([\w$]+);?[ \t\r]*$", re.MULTILINE)
_DEFAULT_IMPORT = re.compile(r"\b(?:import|default as)\s+(?!type\b)([\w$]+)")
_RE_EXPORT = re.compile(rf"\bexport\s*[*{{]|{_DEFAULT_EXPORT.pattern}", re.MULTILINE)
_CLAUSE = re.compile(
    r"\b(import|export)\s+(type\s+)?([\w$]+\s*,?\s*)?(\{[^{}]*\}|\*\s*as\s+[\w$]+|(?=\bfrom\b))"
)
_ENTRY_FIELDS = ("exports", "imports", "main", "module", "browser", "react-native")
_PACKAGE_NAME = re.compile(r'"name"\s*:\s*"([^"]+)"')
_ALIAS_KEY = re.compile(r"""\s*\{?\s*(?:find:\s*)?["'/]?\^?([\w@/.-]+)""")


def is_script(path: str) -> bool:
    language = language_of(path)
    return language is not None and language.family == "script"


def is_among_tests(path: str) -> bool:
    return role_of(path, "") == "test" or "spec" in path.split("/")


def is_test_file(code: Code, path: str) -> bool:
    return bool(_TEST_NAME.search(path)) or path in code.kept(_other_test_files)


def _other_test_files(code: Code) -> set[str]:
    sql = "select distinct path from stored_symbols where is_test and family = 'script'"
    defining = {path for (path,) in code.rows(sql) if not _TEST_NAME.search(path)}
    in_source = {x for x, text in code.texts(defining).items() if "import.meta.vitest" in text}
    collected = {
        path
        for path in code.roles
        if "__tests__/" in path and is_script(path) and not re.search("fixture|mock|setup", path)
    }
    found = {path for path in defining if is_among_tests(path)} | in_source
    return found | (collected - code.importers.keys())


def settings_files(code: Code) -> list[str]:
    return [x for x in code.roles if _SETTINGS.search(x) and not _TEST_NAME.search(x)]


def holders(code: Code, paths: Collection[str]) -> Iterator[tuple[str, Lead]]:
    """The code that gets one of these modules whole, and so may use any of its exports."""
    modules = {path: path for path in paths}  # With the barrels that lead to each.
    names: set[str] = set()
    pending, importers = list(paths), {}
    while pending:
        module = pending.pop()
        imports = code.importers.get(module, ())
        texts = code.texts([importer for importer, *_ in imports])
        for importer, text in texts.items():
            source = modules[module]
            importers[importer] = source
            for number in code.kept(_import_lines).get((importer, module), ()):
                around = _statement_up_to(text, number)
                if _WHOLE.search(around):
                    yield source, Runs(importer, number, number, "loads its whole module")
                names.update(_NAMESPACE.findall(around))
                if not names.isdisjoint(_DEFAULT_EXPORT.findall(code.text(module))):
                    names.update(_DEFAULT_IMPORT.findall(around))
            if importer not in modules and _RE_EXPORT.search(text):
                modules[importer] = source
                pending.append(importer)
    for importer, source in importers.items():
        yield from ((source, x) for x in _bare_uses(importer, code.text(importer), names))
    yield from ((modules[path], lead) for path, lead in hidden_loaders(code, modules))


def only_exports(code: Code, path: str, line: int) -> bool:
    """`export default name` is no use of the name: the graph leads importers past it."""
    return bool(_DEFAULT_EXPORT.match(_statement_up_to(code.text(path), line)))


def imports_only_types(code: Code, importer: str, path: str) -> bool:
    lines = code.kept(_import_lines).get((importer, path))
    statements = (_statement_up_to(code.text(importer), line) for line in lines or ())
    return bool(lines) and all(map(_TYPE_IMPORT.fullmatch, statements))


def _statement_up_to(text: str, line: int) -> str:
    """From the nearest line that has a keyword of modules, since formatters break long ones."""
    lines = text.split("\n", line)[:line]
    starts = (n for n in reversed(range(len(lines))) if _KEYWORD.search(lines[n]))
    return " ".join(lines[next(starts, -1) :])


def _import_lines(code: Code) -> dict[tuple[str, str], list[int]]:
    rows = code.rows(
        """select path, target_path, list(distinct line) from stored_refs
           where kind = 'import' and family = 'script' and target_key = '' group by all"""
    )
    return {(path, target): sorted(lines) for path, target, lines in rows}


def _bare_uses(path: str, text: str, namespaces: set[str]) -> Iterator[Lead]:
    """Of a namespace, other than as `name.member`."""
    if not namespaces:
        return
    known = "|".join(map(re.escape, namespaces))
    aliases = re.findall(rf"(?<![\w$])(?:{known})\s+as\s+([\w$]+)", text)
    known = "|".join([known, *map(re.escape, aliases)])
    bare = re.compile(rf"""(?<![\w$/'"`-])(?<![^.]\.)({known})(?![\w$]|\s*\??\.\s*[\w$])""")
    code_only = _CLAUSE.sub(
        lambda found: "\n" * found[0].count("\n"), _DEFAULT_EXPORT.sub("", text)
    )
    for line, found in matches(code_only, bare):
        yield Runs(path, line, line, f"uses `{found[1]}`, which may hold it")


class _Naming(NamedTuple):
    path: str
    line: int
    specifier: str


def hidden_loaders(code: Code, paths: Collection[str]) -> Iterator[tuple[str, Lead]]:
    """Mocks, workers, set-up files, aliases, components and computed imports."""
    pending = {path: path for path in paths if not is_test_file(code, path)}
    seen = set(pending)
    for path in pending:
        if _FOUND_BY_NAME.search(path):
            yield path, Everything(f"the change reaches {path}, which sets up every test")
        yield from ((path, Loads(x, "may stand for it")) for x in _variants(code, path))
        for site, prefix in code.kept(_computed_imports):
            if path.startswith(prefix) and site.path != path:
                yield path, site
    while pending:
        sources, pending = pending, {}
        for path, naming in _namings(code, sources):
            if naming.path in code.kept(settings_files):
                yield from ((sources[path], x) for x in _configured(code, path, naming))
            elif is_script(naming.path):
                yield sources[path], Runs(naming.path, naming.line, naming.line, "names its file")
            elif naming.path not in seen:
                seen.add(naming.path)
                pending[naming.path] = sources[path]


def _variants(code: Code, path: str) -> list[str]:
    """An import leads the graph to one of `a.ts`, `a.js` and `a.native.js`, and a runner to any."""
    if path in code.importers:
        return []
    folder, name = posixpath.split(path)
    plain = posixpath.join(folder, _PLATFORM.sub("", _SUFFIX.sub("", name)))
    return [x for x in code.importers if _PLATFORM.sub("", _SUFFIX.sub("", x)) == plain]


def _computed_imports(code: Code) -> list[tuple[Runs, str]]:
    """Each with the start of the paths that it can load."""
    found = []
    words = ["require(", "import(", "Actual(", "import.meta.glob", "require.context"]
    for path, text in code.containing(words).items():
        is_ours = is_script(path) and code.roles[path] not in ("built", "vendored")
        for line, call in matches(text, _COMPUTED) if is_ours else ():
            start = call[1] or call[2] or ""
            prefix = join(posixpath.dirname(path), start) if start.startswith(".") else ""
            found.append((Runs(path, line, line, "imports files by a computed name"), prefix))
    return found


def _namings(code: Code, paths: Collection[str]) -> Iterator[tuple[str, _Naming]]:
    stems: dict[str, list[str]] = {}
    for path in paths:
        for stem in _stems(path):
            stems.setdefault(posixpath.basename(stem), []).append(path)
    for name, candidates in stems.items():
        for naming in code.kept(_loose_names).get(name, ()):
            yield from ((x, naming) for x in candidates if _may_mean(code, naming, x))


def _loose_names(code: Code) -> dict[str, list[_Naming]]:
    """The quoted paths that are not imports which the graph resolved, by their last step."""
    resolved = {
        (each.path, each.line, each.name)
        for each in code.mentions_where("kind = 'import' and family = 'script' and target_key = ''")
    }
    settings = code.kept(settings_files)
    files = [
        path
        for path, role in code.roles.items()
        if role not in ("built", "vendored") and (is_script(path) or path.endswith(_COMPONENTS))
    ]
    found: dict[str, list[_Naming]] = {}
    for path, text in code.texts([*files, *settings]).items():
        for line, quoted in matches(text, _QUOTED):
            if (naming := _Naming(path, line, quoted[2])) not in resolved:
                name = posixpath.basename(_SUFFIX.sub("", quoted[2]).rstrip("/"))
                found.setdefault(name, []).append(naming)
    return found


def _stems(path: str) -> list[str]:
    stem = _SUFFIX.sub("", path)
    folder, name = posixpath.split(stem)
    return [stem, folder] if name == "index" and folder else [stem]


def _may_mean(code: Code, naming: _Naming, path: str) -> bool:
    specifier = naming.specifier
    stem = _SUFFIX.sub("", specifier).rstrip("/")
    if naming.path == path:
        return False
    if "__mocks__/" in path and f"/{path}".rpartition("/__mocks__/")[2].startswith(stem):
        return True  # It stands in for a package.
    if stem.startswith("."):
        if join(posixpath.dirname(naming.path), stem) in _stems(path):
            return True
        if naming.path not in code.kept(settings_files) and stem == specifier:
            return False
    steps = [step for step in stem.split("/") if step not in (".", "..")]
    if "/" not in specifier and stem == specifier:  # A plain word, unless a runner resolves it.
        line = code.text(naming.path).split("\n")[naming.line - 1]
        return bool(re.search(r"\b(from|import|require\w*|mock|resolve)\b", line))
    # The first step may be an alias, or a folder that the code was built into.
    tails = ["/".join(steps[1:] or steps)]
    if tails == ["index"]:  # Any folder may have one.
        tails = [f"{folder}/index" for folder in (*steps[:-1], "src", "source", "lib")]
    return any(f"/{each}".endswith(f"/{tail}") for each in _stems(path) for tail in tails)


def _configured(code: Code, path: str, naming: _Naming) -> Iterator[Lead]:
    """A runner's settings name a file as the target of an alias, or to load it for every test."""
    lines = code.text(naming.path).split("\n")[: naming.line]
    key = _ALIAS_KEY.match(lines[-1])
    aliased = [x for x in code.kept(_outside_imports) if key and x.specifier == key[1]]
    yield from (Loads(x.path, f"imports it through {naming.path}") for x in aliased)
    if naming.path.endswith("package.json"):
        fields = re.findall(r'^[\t ]{0,2}"([\w-]+)"\s*:', "\n".join(lines), re.MULTILINE)
        if fields and fields[-1] in _ENTRY_FIELDS and path not in code.importers:
            yield from _package_importers(code, naming.path)
        if fields and fields[-1] not in ("jest", "mocha", "ava", "scripts"):
            return
        if fields and fields[-1] == "scripts" and "test" not in lines[-1].partition(":")[0]:
            return
    is_folder = posixpath.basename(_stems(path)[0]) == "index" and "index" not in naming.specifier
    if not aliased and not (is_folder and "setup" not in path.lower()):
        yield Everything(f"the change reaches {path}, which {naming.path} names")


def _package_importers(code: Code, manifest: str) -> Iterator[Lead]:
    """The graph follows one of a package's conditional entry points, and a runner may take any."""
    names = "|".join(map(re.escape, _PACKAGE_NAME.findall(code.text(manifest))[:1]))
    specifier = re.compile(f"#|({names})(/|$)")
    for each in code.mentions_where("kind = 'import' and family = 'script'"):
        if specifier.match(each.name):
            yield Loads(each.path, f"may import it through {manifest}")


def _outside_imports(code: Code) -> list[_Naming]:
    found = code.mentions_where("kind = 'import' and family = 'script' and target_path is null")
    return [_Naming(each.path, each.line, each.name) for each in found]


def fixture_readers(code: Code, path: str) -> Iterator[Lead]:
    """The tests in the nearest folder above that has any."""
    for folder in folders_of(path):
        below = (each for each in code.files_below(folder) if is_script(each))
        if tests := [each for each in below if is_test_file(code, each)]:
            return (Tests(each, f"may read {path}, which changed") for each in tests)
    return iter(())
