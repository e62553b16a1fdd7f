"""The tests of JavaScript and TypeScript. A test is a file, as jest and vitest isolate them."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from warehouse.graph.queries.edges import Edge
from warehouse.selection.code import Code, Defined
from warehouse.selection.languages import script_changes, script_modules
from warehouse.selection.languages.braced import BracedRules, enclosing, sites, tree_of
from warehouse.selection.languages.declarations import at_line
from warehouse.selection.languages.script_modules import is_script, is_test_file
from warehouse.selection.languages.script_syntax import acts_at_load
from warehouse.selection.leads import FileChange, Lead, Loads, Runs, Tests, Used
from warehouse.store.snapshot import literals

_CONFIGURATION = re.compile(
    r"""(^|/)(
        package(-lock)?\.json | npm-shrinkwrap\.json | pnpm-(lock|workspace)\.yaml | \.pnp\..+
      | \.(npmrc|yarnrc|nvmrc|node-version|babelrc|swcrc|mocharc|browserslistrc)[^/]*
      | [jt]sconfig[^/]*\.json | (deno|nx|turbo|lerna|angular)\.jsonc? | bunfig\.toml
      | (jest|vite|vitest|babel|karma|playwright|cypress|ava|webpack|rollup|next|nuxt|svelte)
        [.-]([\w-]+\.)?(conf|config|workspace|projects|preset)(\.[\w-]+)?\.([cm]?[jt]s|json)
    )$""",
    re.VERBOSE,
)
_LAUNCHERS = (
    *("child_process", "execa", "cross-spawn", "tinyexec", "shelljs", "worker_threads"),
    *("playwright", "puppeteer", "selenium-webdriver", "esbuild", "webpack", "rollup"),
)
_RUNS_PROGRAMS = re.compile(rf"""["'](node:|@)?({"|".join(_LAUNCHERS)})(/test|-core)?["']""")
_SNAPSHOT = re.compile(r"(.*?)__snapshots__/(.+)\.snap")


class ScriptRules(BracedRules):
    configuration = _CONFIGURATION

    def is_test_file(self, code: Code, path: str) -> bool:
        return is_test_file(code, path)

    def tests_in(self, code: Code, definition: Defined) -> Iterable[str]:
        return [definition.path] if is_test_file(code, definition.path) else []

    def compare(self, code: Code, change: FileChange) -> Iterator[Lead]:
        return script_changes.leads(code, change)

    def data_users(self, code: Code, path: str) -> Iterator[Lead]:
        if (found := _SNAPSHOT.fullmatch(path)) and (test := "".join(found.groups())) in code.roles:
            yield Tests(test, f"is compared with {path}, which changed")

    def follows(self, code: Code, used: Defined, edge: Edge) -> bool:
        if edge.kind == "type":  # Types are erased, but a decorator's metadata keeps classes.
            return used.kind == "class" and bool(re.search(r"@\w+\(", code.text(edge.origin.path)))
        if edge.doubt == "name" and _is_private_to_test(code, used):
            return edge.origin.path == used.path
        is_at_top = not edge.origin.key
        if is_at_top and script_modules.only_exports(code, edge.origin.path, edge.line):
            return False
        # Whoever holds the object is affected, so guesses at the receiver add nothing.
        return not (edge.doubt in ("name", "override") and enclosing(code, used))

    def unwritten_users(self, code: Code, used: Defined, has_edges: bool) -> Iterator[Lead]:
        """A member counts for its class, since `x[name]()` and libraries can call any."""
        if _is_private_to_test(code, used):
            return
        if parent := enclosing(code, used):
            yield Used(used.path, parent.key, "defines it")
        elif "__mocks__/" in used.path:
            yield Loads(used.path, "offers it as a mock")
        elif any(map(acts_at_load, at_line(tree_of(code, used.path).children, used.line))):
            yield Loads(used.path, "computes it while loading")

    def hidden_users(self, code: Code, used: Sequence[Defined]) -> Iterator[tuple[Defined, Lead]]:
        outermost = [x for x in used if not x.parent and not is_test_file(code, x.path)]
        by_path = {each.path: each for each in reversed(outermost)}
        yield from ((by_path[path], x) for path, x in script_modules.holders(code, by_path))
        # A bundler's plug-in may import them, or a page may load both files as scripts.
        globals_ = {f"::{each.name}": each for each in outermost}
        condition = f"family = 'script' and external in ({literals(globals_)})"
        for each in code.mentions_where(condition) if globals_ else ():
            lead = Runs(each.path, each.line, each.line, "uses a global of its name", each.owner)
            yield globals_[each.external or ""], lead

    def is_loaded_by(self, code: Code, path: str, importer: str) -> bool:
        is_erased = script_modules.imports_only_types(code, importer, path)
        return not is_erased or code.kept(script_changes.checks_types)

    def loaders(self, code: Code, path: str) -> Iterator[Lead]:
        folder, name = posixpath.split(path)
        if posixpath.basename(folder) == "__mocks__":
            stem = posixpath.join(posixpath.dirname(folder), posixpath.splitext(name)[0])
            mocked = (x for x in code.roles if is_script(x) and posixpath.splitext(x)[0] == stem)
            yield from (Loads(each, "is mocked by it") for each in mocked)

    def hidden_loaders(self, code: Code, paths: Sequence[str]) -> Iterator[tuple[str, Lead]]:
        return script_modules.hidden_loaders(code, paths)

    def blind_tests(self, code: Code, changed: Collection[str]) -> Iterator[Lead]:
        texts = code.containing(_LAUNCHERS).items()
        tests = ((x, text) for x, text in texts if is_script(x) and code.roles[x] == "test")
        yield from sites(tests, _RUNS_PROGRAMS, "starts a program, which may run the change")
        browser_tests = (x for x in code.roles if ".cy." in x and is_script(x))
        yield from (Tests(each, "drives the whole application") for each in browser_tests)


def _is_private_to_test(code: Code, definition: Defined) -> bool:
    return is_test_file(code, definition.path) and definition.path not in code.importers


RULES = ScriptRules()
