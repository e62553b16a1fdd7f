"""Go's tests. A test is `path_test.go::TestName`."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from tree_sitter import Node

from warehouse.graph.queries.edges import Edge
from warehouse.graph.syntax import text_of
from warehouse.selection.code import Code, Defined
from warehouse.selection.languages import go_changes, go_packages
from warehouse.selection.languages.braced import BracedRules, files_in, sites, tree_of
from warehouse.selection.languages.declarations import at_line, within
from warehouse.selection.languages.go_changes import STARTS_PACKAGE, TEST_NAME, calls_at_start
from warehouse.selection.languages.go_packages import is_test_file
from warehouse.selection.leads import FileChange, Lead, Loads, Runs, Tests, Used

# The methods that the standard library calls through its own interfaces.
_STANDARD_METHODS = re.compile(
    r"""(Go)?String | Error | Format | Unwrap | Is | As | Timeout | Temporary | Len | Less | Swap
      | Push | Pop | Equal | (Un)?[Mm]arshal\w* | Append\w+ | Gob\w+ | Is(Zero|Dir|BoolFlag|Valid)
      | (Unread|Read|Write|Close|Seek|Flush|Scan|Set|Serve|Query|Exec|Prepare|Begin|Column)\w*
      | (Open|Connect|Reset|Dial|Sum|Block|Crypt|Sign|With|Next|Check|Convert)\w* | Values? | Get
      | Deadline | Done | Err | RoundTrip | Header | Hijack | Accept | \w*Addr | Network | Cookies
      | Name | Size | Mode | ModTime | Sys | Type | Info | Stat | Glob | Sub | Lstat | Lock | Unlock
      | Handle | Enabled | LogValue | Level | At | Bounds | Color\w+ | RGBA\w* | Opaque | Draw
      | Quantize | Int63 | Uint64 | Seed | Generate | Visit | Pos | End | Import\w* | Token | Ping
      | Commit | Rollback | Driver | NumInput | LastInsertId | RowsAffected | Public\w* | Decrypt
      | Encrypt | Seal | NonceSize | Overhead | XORKeyStream | Signal | Put | Stop | Clone""",
    re.VERBOSE,
)
# Libraries that call none of our methods but those above.
_ASSERTIONS = re.compile(r"github\.com/(stretchr/testify/(assert|require)|google/go-cmp)")
_REFLECTIVE = re.compile(r"(text|html)/template|net/rpc")
_RUNS_PROGRAMS = re.compile(
    r"\b(exec\.Command(Context)?|testscript\.Run\w*|gexec\.Build\w*|packages\.Load"
    r"|parser\.Parse(Dir|File)|icmd\.Run\w+)\("
)


class GoRules(BracedRules):
    configuration = re.compile(r"(^|/)(go\.(mod|sum|work|work\.sum|env)|vendor/modules\.txt)$")

    def is_test_file(self, code: Code, path: str) -> bool:
        return is_test_file(path)

    def tests_in(self, code: Code, definition: Defined) -> Iterable[str]:
        is_run = definition.kind == "function" and TEST_NAME.match(definition.key)
        if is_run and not definition.parent and is_test_file(definition.path):
            yield f"{definition.path}::{definition.name}"

    def compare(self, code: Code, change: FileChange) -> Iterator[Lead]:
        return go_changes.leads(code, change)

    def data_users(self, code: Code, path: str) -> Iterator[Lead]:
        yield from go_packages.embedders(code, path)
        folder, is_data, _ = f"/{path}".partition("/testdata/")
        if is_data:
            for test_file in go_packages.test_files(code, folder.removeprefix("/")):
                yield Tests(test_file, f"is in the package of {path}, which changed")

    def still_exists(self, test: str, new_text: str) -> bool:
        name = test.partition("::")[2]
        return not name or bool(re.search(rf"\bfunc\s+{re.escape(name)}\b", new_text))

    def follows(self, code: Code, used: Defined, edge: Edge) -> bool:
        """A method that an interface can reach counts for its type, not for the interface."""
        if edge.kind != "type":
            is_guess = used.kind == "method" and edge.doubt in ("name", "override")
            return not (is_guess and _is_dispatched(code, used))
        # A composite literal is a mention of a type too. A receiver makes no value.
        user = code.definitions(edge.origin.path).get(edge.origin.key)
        owner = user and _type_of(code, user)
        return not (user and user.kind == "method" and owner and _makes_none(owner, used))

    def unwritten_users(self, code: Code, used: Defined, has_edges: bool) -> Iterator[Lead]:
        parent = code.parent(used)
        if parent and parent.is_function:
            yield Runs(used.path, used.start_line, used.end_line, "defines it", parent.key)
        elif used.kind == "method":
            if _is_dispatched(code, used) or _is_called_from_outside(code, used, has_edges):
                yield from go_packages.type_named(
                    code, used.path, used.parent, "has it as a method"
                )
        elif parent:
            yield Used(used.path, parent.key, "has it as a member")
        elif used.name in STARTS_PACKAGE and used.kind == "function":
            yield Loads(used.path, "runs it as the package starts")
        elif used.kind in ("variable", "constant"):
            for node in at_line(tree_of(code, used.path).children, used.line):
                if used.kind == "variable" and calls_at_start(node):
                    yield Loads(used.path, "computes it as the package starts")
                for name in _declared_with(node, used.name):
                    yield Used(used.path, name, "shares its declaration")

    def loaders(self, code: Code, path: str) -> Iterator[Lead]:
        for test_file in go_packages.test_files(code, posixpath.dirname(path)):
            yield Tests(test_file, "is built with it")

    def hidden_loaders(self, code: Code, paths: Sequence[str]) -> Iterator[tuple[str, Lead]]:
        packages = {posixpath.dirname(path): path for path in paths if not is_test_file(path)}
        for folder, importer in go_packages.importers(code, packages):
            yield packages[folder], Loads(importer, "imports its package")

    def blind_tests(self, code: Code, changed: Collection[str]) -> Iterator[Lead]:
        texts = code.containing(["os/exec", "testscript", "gexec", "go/packages", "go/parser"])
        tests = (
            (path, text)
            for path, text in texts.items()
            if path.endswith(".go") and (code.roles[path] == "test" or '"testing"' in text)
        )
        return sites(tests, _RUNS_PROGRAMS, "runs or reads programs, which may be this one")


def _declared_with(declaration: Node, name: str) -> Iterator[str]:
    """As in `var a, b T`, and the constants that repeat the type and value of the one before."""
    is_shared = False
    for spec in within(declaration, lambda each: each.type == "block"):
        if spec.type in ("const_spec", "var_spec"):
            names = [text_of(x) for x in spec.children_by_field_name("name") if x.is_named]
            repeats = spec.type == "const_spec" and spec.child_by_field_name("value") is None
            is_shared = name in names or (is_shared and repeats)
            yield from (each for each in names if is_shared and each != "_")


def _type_of(code: Code, method: Defined) -> Defined | None:
    for path in (method.path, *files_in(code, posixpath.dirname(method.path), ".go")):
        if found := code.definitions(path).get(method.parent):
            return found
    return None


def _makes_none(owner: Defined, mentioned: Defined) -> bool:
    return owner == mentioned or owner.kind == "interface"


def _is_dispatched(code: Code, method: Defined) -> bool:
    return method.name in code.kept(_dispatched_names)


def _dispatched_names(code: Code) -> set[str]:
    """The methods that are used on an interface, or on a value of unknown type."""
    # An anonymous interface is no symbol, so its methods are told by their lack of `func`.
    rows = code.rows(
        """select name from stored_refs where family = 'go' and by_name
           union select r.name from stored_refs r join stored_symbols s
             on s.path = r.target_path and s.key = r.target_key
           where s.family = 'go' and s.kind = 'method' and not starts_with(s.signature, 'func')"""
    )
    return {name for (name,) in rows}


def _is_called_from_outside(code: Code, method: Defined, has_edges: bool) -> bool:
    if not method.name[:1].isupper():
        return False
    is_standard = bool(_STANDARD_METHODS.fullmatch(method.name))
    return is_standard or not has_edges or method.is_test or code.kept(_has_unknown_callers)


def _has_unknown_callers(code: Code) -> bool:
    """Whether a library's own interfaces, or reflection, could reach any exported method."""
    outside = "family = 'go' and external is not null"
    for (module,) in code.rows(
        f"select distinct split_part(external, '::', 1) from stored_refs where {outside}"
    ):
        is_standard = "." not in module.partition("/")[0]
        if _REFLECTIVE.match(module) or not (is_standard or _ASSERTIONS.match(module)):
            return True
    return bool(code.mentions_where(f"{outside} and name in ('Method', 'MethodByName')"))


RULES = GoRules()
