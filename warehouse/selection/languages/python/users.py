"""Uses of a definition or a module that the graph does not hold."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from warehouse.graph.syntax import text_of
from warehouse.selection.code import Code, Defined, folders_of
from warehouse.selection.languages.python.classes import Classes
from warehouse.selection.languages.python.strings import Strings
from warehouse.selection.languages.python.suite import Suite
from warehouse.selection.languages.python.syntax import (
    decorator_name,
    decorators_of,
    is_plain,
    is_special,
    node_of,
)
from warehouse.selection.leads import Everything, Lead, Loads, Runs, Used
from warehouse.store.snapshot import literals

_REFLECTION = re.compile(
    r"(?:getattr|getmembers|vars|dir)\(\s*(?:self|cls)\s*(?:\)|,(?!\s*[\"']\w+[\"']\s*[,)]))"
)
_MODULE_REFLECTION = re.compile(r"\bglobals\(\)|sys\.modules\[__name__\]")
_STORING = re.compile(r"\]\s*=(?!=)|\.(append|add|setdefault|update|insert|register\w*|connect)\(")
_METACLASS = r"\A[^:]*metaclass\s*=(?!\s*(abc\.)?ABCMeta)"
_WATCHING = re.compile(f"__init_subclass__|{_METACLASS}")


def module_parts(code: Code, path: str) -> list[str]:
    """Its dotted name, from the outermost package."""
    module = path.rpartition(".")[0].removesuffix("/__init__")
    parts = module.split("/")
    depth = 1
    for folder in folders_of(module)[:-1]:
        if f"{folder}/__init__.py" not in code.roles:
            break
        depth += 1
    return parts[-depth:]


def is_aside(code: Code, path: str) -> bool:
    """Tests and examples are handed to the rest of the code, which never seeks them by name."""
    return code.roles.get(path) in ("test", "example")


def may_name(code: Code, user: str, path: str) -> bool:
    if not is_aside(code, path):
        return True
    is_nearby = user.partition("/")[0] == path.partition("/")[0]
    return is_aside(code, user) and (is_nearby or code.roles[user] == code.roles[path] == "test")


def by_name(code: Code, path: str, name: str, is_member: bool) -> Iterator[Lead]:
    """The strings that could name a definition, whether or not it exists yet."""
    strings = code.kept(Strings)
    places = [*strings.whole.get(name, ()), *strings.building(name)]
    if is_member:
        places += strings.in_code.get(name, ())
    else:
        places += ((each, line) for each, line, _ in strings.dotted.get(name, ()))
        places += code.kept(_reflecting).get(path, ())
    places = [place for place in places if may_name(code, place[0], path)]
    return (Runs(each, line, line, "may find it by name") for each, line in places)


def hidden_users(code: Code, used: Defined) -> Iterator[Lead]:
    suite, parent = code.kept(Suite), code.parent(used)
    yield from suite.set_up_by(used)
    if used.is_test or (parent and parent.is_function) or suite.fixture(used):
        return
    if not is_special(used.name):
        yield from by_name(code, used.path, used.name, parent is not None)
    if parent and is_open(code, parent):
        yield Used(parent.path, parent.key, "may use it through a base class or by reflection")
    if any(not is_plain(each) for each in decorators_of(code, used)):
        yield from _registries(code, used)
    if not parent:
        yield from _module_readers(code, used)
    if used.is_class and not parent:
        yield from told_of_subclasses(code, used.path, code.kept(Classes).ancestors(used))


def is_open(code: Code, of: Defined) -> bool:
    """Whether code that does not name a member of this class may still use it."""
    classes = code.kept(Classes)
    if any(classes.outside_bases(each) for each in (of, *classes.heirs(of))):
        return True
    nodes = filter(None, (node_of(code, each) for each in (of, *classes.ancestors(of))))
    return any(map(_reflects, map(text_of, nodes)))


@lru_cache(maxsize=1024)
def _reflects(class_text: str) -> bool:
    return bool(_REFLECTION.search(class_text) or re.match(_METACLASS, class_text))


def _registries(code: Code, used: Defined) -> Iterator[Lead]:
    """A decorator may keep what it decorates, for anything that loads the file to call."""
    names = {decorator_name(each) for each in decorators_of(code, used) if not is_plain(each)}
    for each in code.kept(_decorations).get((used.path, used.key), ()):
        if each[0] in names and _only_wraps(code, *each[1:]):
            names.discard(each[0])
    if names and used.parent:
        yield Used(used.path, used.parent, "holds it through a decorator")
    elif names:
        yield Loads(used.path, "registers it with a decorator")


def _decorations(code: Code) -> dict[tuple[str, str], list[tuple[str, str, str]]]:
    found: dict[tuple[str, str], list[tuple[str, str, str]]] = {}
    for each in code.mentions_where("kind = 'decorator' and target_path is not null"):
        target = (each.name, each.target_path or "", each.target_key or "")
        found.setdefault((each.path, each.owner), []).append(target)
    return found


def may_register(code: Code, decorator: str) -> bool:
    """Unless it is plain, or every function of ours with its name only wraps."""
    if is_plain(decorator):
        return False
    ours = code.definitions_where(f"name = {literals([decorator_name(decorator)])}")
    return not ours or not all(_only_wraps(code, each.path, each.key) for each in ours)


def _only_wraps(code: Code, path: str, key: str) -> bool:
    decorator = code.definitions(path).get(key)
    node = node_of(code, decorator) if decorator and not decorator.parent else None
    return node is not None and not _STORING.search(text_of(node))


def _module_readers(code: Code, used: Defined) -> Iterator[Lead]:
    """Code that looks into a whole module, and files that name an entry point."""
    parts = module_parts(code, used.path)
    for path, line in code.kept(_reflecting).get(parts[-1], ()):
        yield Runs(path, line, line, "may find it by name")
    if f"{'.'.join(parts)}:{used.name}" in code.kept(Suite).settings:
        for path, line in code.kept(_entry_point_readers):
            yield Runs(path, line, line, "may load it as an entry point")


def _reflecting(code: Code) -> dict[str, list[tuple[str, int]]]:
    """The lines that look into a module: by its path if from within, or else by its name."""
    found: dict[str, list[tuple[str, int]]] = {}
    call = re.compile(
        r"\b(?:getattr|getmembers|vars|dir)\(\s*[\w.]*?(\w+)\s*[,)]|\b(\w+)\.__dict__"
    )
    for path, text in code.texts([x for x in code.roles if x.endswith(".py")]).items():
        if "globals()" in text or "[__name__]" in text:
            found[path] = list(_lines(path, text, _MODULE_REFLECTION))
        for each in call.finditer(text):
            line = text.count("\n", 0, each.start()) + 1
            found.setdefault(each[1] or each[2], []).append((path, line))
    return found


def _entry_point_readers(code: Code) -> list[tuple[str, int]]:
    found = code.mentions_where("name in ('entry_points', 'iter_entry_points') and kind = 'call'")
    return [(each.path, each.line) for each in found]


def told_of_subclasses(code: Code, path: str, bases: list[Defined]) -> Iterator[Lead]:
    """A base that learns of its subclasses can hand them to code that never names them."""
    nodes = filter(None, (node_of(code, base) for base in bases))
    if any(_WATCHING.search(text_of(node)) for node in nodes):
        yield Loads(path, "registers a class with its base")
    for reader, line in code.kept(_subclass_readers) if bases else ():
        yield Runs(reader, line, line, "may find it among subclasses")


def _subclass_readers(code: Code) -> list[tuple[str, int]]:
    return [(each.path, each.line) for each in code.mentions_where("name = '__subclasses__'")]


def hidden_loaders(code: Code, path: str) -> Iterator[Lead]:
    strings, suite = code.kept(Strings), code.kept(Suite)
    if suite.is_test_file(path) or not path.endswith(".py"):
        return
    parts = module_parts(code, path)
    dotted = ".".join(parts)
    places = [x[:2] for x in strings.dotted.get(parts[-1], ()) if _names(x[2], parts)]
    is_package = path.endswith("/__init__.py")
    inside = code.files_below(posixpath.dirname(path)) if is_package else [path]
    is_imported = any(each in code.importers for each in inside)
    if len(parts) == 1 or not is_imported:
        places += strings.whole.get(parts[-1], ())
    places += ((x, line) for x, line, text in strings.dotted.get(parts[-1], ()) if ".py" in text)
    yield from (Runs(each, line, line, "may load it by name") for each, line in places)
    is_set = dotted in suite.settings
    if is_set and re.search(
        rf"""(-p\s*|pytest11[^\[]*["' ]){re.escape(dotted)}\b""", suite.settings
    ):
        yield Everything(f"the change affects {dotted}, a pytest plug-in")
    if not is_imported and not places:
        yield from _unnamed_loaders(code, path, parts)


def _names(string: str, parts: list[str]) -> bool:
    """Whether a dotted string passes through the module."""
    words = re.findall(r"\w+", string)
    before = words[: words.index(parts[-1]) + 1]
    shared = min(len(before), len(parts))
    is_anchored = shared > 1 or len(parts) == 1 or string.startswith(".")
    return is_anchored and before[-shared:] == parts[-shared:]


def _unnamed_loaders(code: Code, path: str, parts: list[str]) -> Iterator[Lead]:
    """Nothing imports or names it, so a framework may find it by where it is."""
    is_test = code.roles.get(path) == "test"
    if is_test:
        suite = code.kept(Suite)
        for folder in folders_of(path):
            if nearest := suite.files_below(folder):
                # Outside a package, only the tests of its own corner of the suite could find it.
                if len(parts) > 1 or "/" in folder or folder == posixpath.dirname(path):
                    yield from (Loads(each, "may load it by its place") for each in nearest)
                return
            for each, line in code.kept(Strings).whole.get(posixpath.basename(folder), ()):
                yield from [Runs(each, line, line, "names its folder")] * is_aside(code, each)
    elif len(parts) > 1 and parts[-1] != "__main__":
        for each, line in code.kept(Strings).importing:
            yield Runs(each, line, line, "may load it by name")
        package = posixpath.dirname(path.removesuffix("/__init__.py"))
        yield Loads(f"{package}/__init__.py", "is its package, where a framework may find it")


def _lines(path: str, text: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, int]]:
    return ((path, text.count("\n", 0, x.start()) + 1) for x in pattern.finditer(text))
