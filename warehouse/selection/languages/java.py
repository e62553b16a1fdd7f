"""Java's tests. A test is `path::Class::method`, or a file."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from warehouse.graph.queries.edges import Edge
from warehouse.selection.code import Code, Defined, Mention
from warehouse.selection.languages import java_changes
from warehouse.selection.languages.braced import BracedRules, enclosing, has_word, matches, sites
from warehouse.selection.languages.java_changes import is_test_file
from warehouse.selection.leads import Everything, FileChange, Lead, Loads, Runs, Tests, Used

_CONFIGURATION = re.compile(
    r"""(^|/)(
        pom\.xml | build\.xml | ivy\.xml | [^/]+\.gradle(\.kts)? | gradle\.(properties|lockfile)
      | (gradle|mvn)w(\.\w+)? | (\.mvn|gradle|buildSrc)/.+ | lombok\.config | testng[^/]*\.xml
      | \.java-version | \.sdkmanrc | (module|package)-info\.java
    )$""",
    re.VERBOSE,
)
_RESOURCE = re.compile(r"(.*?)src/([^/]+)/resources/(.+)")
# Serialisers read properties, and the platform calls the rest.
_CALLED_BY_NAME = re.compile(
    r"(get|set|is|with|add)[A-Z]\w*|toString|equals|hashCode|compareTo|clone|finalize|close|main"
    r"|valueOf|of|from(String)?|(read|write)(Object|Resolve|Replace)|setUp|tearDown|suite"
)
_TELLING_ANNOTATION = re.compile(r"@(?!(Override|Suppress\w+|Deprecated|\w*Null\w*|Nonnull)\b)")
_ORDERED = re.compile(r"@(TestMethodOrder|FixMethodOrder)\b|dependsOn(Methods|Groups)|PER_CLASS")
_RUN_ANYTHING = (
    *("SpringBootTest", "WebMvcTest", "WebFluxTest", "DataJpaTest", "ContextConfiguration"),
    *("SpringJUnitConfig", "QuarkusTest", "MicronautTest", "Arquillian", "AnalyzeClasses"),
    *("ClassFileImporter", "ProcessBuilder", "Cucumber", "SelectPackages", "getRuntime().exec"),
)
_RUNS_ANYTHING = re.compile(rf"\b({'|'.join(map(re.escape, _RUN_ANYTHING))})\b(?![;.]\s*$)", re.M)


class JavaRules(BracedRules):
    configuration = _CONFIGURATION

    def is_test_file(self, code: Code, path: str) -> bool:
        return is_test_file(code, path)

    def tests_in(self, code: Code, definition: Defined) -> Iterable[str]:
        path = definition.path
        if definition.is_test:
            is_alone = not _ORDERED.search(code.text(path))
            yield (
                "::".join([path, *definition.parent.split("."), definition.name])
                if is_alone
                else path
            )
        elif definition.is_class and is_test_file(code, path):
            is_outermost = not definition.parent
            tests = (x for x in code.definitions(path).values() if x.is_test)
            if is_outermost or any(x.key.startswith(f"{definition.key}.") for x in tests):
                yield path

    def compare(self, code: Code, change: FileChange) -> Iterator[Lead]:
        return java_changes.leads(code, change)

    def data_users(self, code: Code, path: str) -> Iterator[Lead]:
        """Frameworks find resources by convention, so a name in the code proves nothing."""
        if not (found := _RESOURCE.fullmatch(path)):
            return
        if found[2] == "main":
            yield Everything(f"{path} changed, and is on the class path of every test")
        for each in code.files_below(f"{found[1]}src/{found[2]}"):
            if each.endswith(".java") and is_test_file(code, each):
                yield Tests(each, f"has {path}, which changed, on its class path")

    def still_exists(self, test: str, new_text: str) -> bool:
        return all(has_word(new_text, name) for name in test.split("::")[1:])

    def follows(self, code: Code, used: Defined, edge: Edge) -> bool:
        """A type is how `Cart.class` and injection ask for a class."""
        return True

    def unwritten_users(self, code: Code, used: Defined, has_edges: bool) -> Iterator[Lead]:
        path, parent = used.path, enclosing(code, used)
        if used.is_test:
            yield from java_changes.heirs(code, path, used.parent)
        elif used.is_class:
            if re.search(r"\bstatic\s*\{", code.text(path)):
                yield Loads(path, "may run it in a static initialiser")
        elif not parent:
            return
        elif used.kind in ("field", "constant"):
            head = _head(code, used)
            if parent.kind == "enum" or ("static" in head and "(" in _text(code, used)):
                yield Loads(path, "computes it as the class loads")
            elif "static" not in head or not has_edges or "@" in head:
                yield Used(path, parent.key, "has it as a field")
        elif parent.key != used.parent or not has_edges or _is_called_unseen(code, used):
            yield Used(path, parent.key, "has it as a member")
        if used.is_class and parent and parent.is_function:
            yield Used(path, parent.key, "defines it")

    def hidden_users(self, code: Code, used: Sequence[Defined]) -> Iterator[tuple[Defined, Lead]]:
        """A class that is loaded by its name, or a method that is looked up by its own."""
        named = {x.name: x for x in used if (x.is_class or x.kind == "method") and not x.is_test}
        for path, line, word, is_qualified in code.kept(_quoted_names):
            if not (each := named.get(word)) or (each.is_class and not is_qualified):
                continue
            if path.endswith(".java"):
                yield each, Runs(path, line, line, "names it in a string")
            elif each.is_class:
                yield each, Everything(f"the change reaches {each.key}, which {path} names")

    def loaders(self, code: Code, path: str) -> Iterator[Lead]:
        """Java imports only names, so a class loads when any of its members is used."""
        for key, each in code.definitions(path).items():
            yield from () if each.is_test else [Used(path, key, "is in it")]

    def blind_tests(self, code: Code, changed: Collection[str]) -> Iterator[Lead]:
        texts = code.containing(_RUN_ANYTHING).items()
        tests = ((x, text) for x, text in texts if x.endswith(".java") and code.roles[x] == "test")
        return sites(tests, _RUNS_ANYTHING, "starts an application, which may run the change")


def _text(code: Code, definition: Defined, last_line: int | None = None) -> str:
    lines = code.text(definition.path).split("\n")
    return "\n".join(lines[definition.start_line - 1 : last_line or definition.end_line])


def _head(code: Code, definition: Defined) -> str:
    return _text(code, definition, definition.line)


def _is_called_unseen(code: Code, member: Defined) -> bool:
    """By a subclass's constructor, a framework, or a library whose method it overrides."""
    if member.kind != "method":
        return True
    head = _head(code, member)
    if _TELLING_ANNOTATION.search(head):
        return True
    if "private " in head:
        return member.name.startswith(("read", "write"))
    is_inherited = "static " not in head and member.parent in code.kept(_outside_heirs)
    return is_inherited or bool(_CALLED_BY_NAME.fullmatch(member.name))


def _outside_heirs(code: Code) -> set[str]:
    """The keys of the classes that descend from one which is not ours."""
    bases: list[Mention] = code.mentions_where("kind = 'inherit' and family = 'java'")
    declared = code.rows(
        """select key, signature from stored_symbols where family = 'java'
           and kind in ('class', 'enum', 'interface')"""
    )
    ours = {each.name for each in bases if each.target_path}
    found = set()
    for key, signature in declared:
        clause = re.split(r"\b(?:extends|implements)\b", _without_generics(signature), maxsplit=1)
        names = set(re.findall(r"(\w+)(?![\w.])", "".join(clause[1:]))) - {"implements"}
        if names - ours - {"Serializable", "Cloneable"}:
            found.add(key)
    while heirs := {x.owner for x in bases if x.target_key in found} - found:
        found |= heirs
    return found


def _without_generics(signature: str) -> str:
    while (shorter := re.sub(r"<[^<>]*>", "", signature)) != signature:
        signature = shorter
    return signature


_QUOTED_NAME = re.compile(r'"((?:[\w$]+[.#])*)(\w+)"')
_CLASS_NAME = re.compile(r"\b((?:[a-z]\w*\.)+(?:\w+\$)*)([A-Z]\w*)")
_REFLECTS = re.compile(r"forName|loadClass|get(Declared)?Method|Reflection|Source\(|[pP]rovider")


def _quoted_names(code: Code) -> list[tuple[str, int, str, bool]]:
    """The path and line of each, its last word, and whether it has a package."""
    files = [x for x in code.roles if x.endswith(".java") or _RESOURCE.fullmatch(x)]
    found = []
    for path, text in code.texts(files).items():
        is_code = path.endswith(".java")
        is_settings = "META-INF" in path or posixpath.splitext(path)[1] in _SETTINGS
        reflects = is_code and _REFLECTS.search(text)
        for line, name in matches(text, _QUOTED_NAME if is_code else _CLASS_NAME):
            if is_settings or reflects or (is_code and name[1]):
                found.append((path, line, name[2], bool(name[1])))
    return found


_SETTINGS = (".xml", ".properties", ".yml", ".yaml", ".json", ".conf")

RULES = JavaRules()
