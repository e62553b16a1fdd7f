"""Who is affected when a name appears, disappears or comes to mean something else."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from warehouse.graph.queries.edges import rank
from warehouse.selection.code import Code, Defined, Mention
from warehouse.selection.languages.python import doctests, users
from warehouse.selection.languages.python.classes import Classes
from warehouse.selection.languages.python.suite import Suite, is_conftest
from warehouse.selection.languages.python.syntax import (
    decorators_of,
    descendants,
    docstring,
    field,
    imported,
    is_plain,
    is_special,
    parse,
)
from warehouse.selection.leads import Lead, Loads, Runs, Tests, Used
from warehouse.store.snapshot import literals

_READS_DOCS = re.compile(r"__doc__|getdoc\(|\bhelp\(|render_doc\(")


def _named(code: Code, name: str) -> list[Mention]:
    return code.mentions_where(f"name = {literals([name])} and family = 'python'")


def _runs(mention: Mention, how: str) -> Runs:
    return Runs(mention.path, mention.line, mention.line, how, mention.owner)


def rebound(code: Code, path: str, name: str, *, is_gone: bool, is_new: bool) -> Iterator[Lead]:
    """Edges skip re-exports, so the users of a module's name are found by that name."""
    how = f"uses {name}, which {'is gone from' if is_gone else 'changed in'} {path}"
    if is_special(name) and name != "__all__":
        yield Loads(path, f"changed in {name}")
    holders = _holders(code, path, name)
    modules = {users.module_parts(code, each)[-1] for each in holders}
    qualified = re.compile(rf"\.\s*{name}\b")
    for each in _named(code, name):
        if each.path in holders:
            if each.kind != "import" or (is_gone and each.path != path):
                yield _runs(each, how)
        elif each.kind != "import":
            text = code.text(each.path)
            if qualified.search(text) and any(module in text for module in modules):
                yield _runs(each, how)
    for holder, aliases in holders.items():
        if aliases - {name}:
            yield Loads(holder, how)
    # What resolves to nothing, or to a module, has no edge.
    for holder in holders:
        lines = {x.start_point[0] + 1 for x in _identifiers(code, holder, name)}
        yield from (Runs(holder, line, line, how) for line in sorted(lines))
    if not is_new or not code.kept(Suite).is_test_file(path):
        yield from users.by_name(code, path, name, is_member=False)


def _identifiers(code: Code, path: str, name: str) -> Iterator[Node]:
    text = code.text(path)
    root, source = parse(text), text.encode()
    for found in re.finditer(rb"(?<![\w.])%b\b" % name.encode(), source):
        node = root.descendant_for_byte_range(*found.span())
        parent = node.parent if node and node.type == "identifier" else None
        if not node or not parent or parent.type in ("dotted_name", "aliased_import", "type"):
            continue
        is_bound = parent.type == "assignment" and node == parent.child_by_field_name("left")
        if not is_bound and node != parent.child_by_field_name("name"):
            yield node


def _holders(code: Code, path: str, name: str) -> dict[str, set[str]]:
    """The files that take `name` from `path`, directly or not, and what each calls it."""
    holders, pending = {path: {name}}, [path]
    while pending:
        source = pending.pop()
        module = users.module_parts(code, source)[-1]
        for importer in dict.fromkeys(each for each, _, _ in code.importers.get(source, ())):
            text = code.text(importer)
            may_take = importer not in holders and (name in text or "import *" in text)
            if may_take and (aliases := set(_taken_as(text, module, name))):
                holders[importer] = aliases
                pending.append(importer)
    return holders


def _taken_as(text: str, module: str, name: str) -> Iterator[str]:
    for node in descendants(parse(text)):
        is_from = node.type == "import_from_statement"
        if is_from and field(node, "module_name").rpartition(".")[2] in (module, ""):
            yield from (bound for bound, (_, x) in imported(node).items() if x == name)
            if node.named_children[-1].type == "wildcard_import":
                yield name


def star_importers(code: Code, path: str) -> Iterator[Lead]:
    for importer, _, _ in code.importers.get(path, ()):
        if "import *" in code.text(importer):
            yield Loads(importer, f"imports all that {path} exports, which changed")
    yield from (_runs(each, "reads __all__, which changed") for each in _named(code, "__all__"))


def already_provides(code: Code, path: str, module: str, name: str) -> bool:
    """Whether the file imports `module` already, and that defines `name`."""
    condition = f"path = {literals([path])} and kind = 'import' and owner = '' and target_key = ''"
    found = code.mentions_where(f"{condition} and name = {literals([module])}")
    return any(name in code.definitions(each.target_path or "") for each in found)


def new_member(code: Code, of: Defined, name: str, is_field: bool) -> Iterator[Lead]:
    """It may take over from an inherited member, or be found by code that asks for it."""
    how = f"may reach the new {of.name}.{name}"
    classes = code.kept(Classes)
    if code.kept(Suite).is_named_as("functions", name) and code.roles.get(of.path) == "test":
        return
    if is_special(name) or users.is_open(code, of) or (is_field and reads_its_fields(code, of)):
        yield Used(of.path, of.key, f"has the new member {name}")
    for kin in (of, *classes.heirs(of)):
        for each in classes.members(kin):
            if each.name == name and each.is_function:
                yield Runs(each.path, each.line, each.end_line, f"is overridden in {of.name}")
    # Whatever reaches it used to reach the method that it overrides.
    inherited = [each for each in classes.members(of) if each.name == name]
    is_entered = all(each.is_function and not decorators_of(code, each) for each in inherited)
    if not is_special(name) and not (inherited and is_entered):
        members = (x for x in _named(code, name) if not (x.external or "").startswith("::"))
        yield from (_runs(each, how) for each in members if each.kind != "import")
        yield from users.by_name(code, of.path, name, is_member=True)


def reads_its_fields(code: Code, of: Defined) -> bool:
    """As a dataclass does, whose generated methods are no code of ours."""
    line = (of, *code.kept(Classes).ancestors(of))
    return any(decorators_of(code, each) for each in line) or users.is_open(code, of)


def new_subclass(code: Code, path: str, new: Node) -> Iterator[Lead]:
    bases = re.findall(r"\w+", field(new, "superclasses"))
    for each in code.definitions_where(f"kind = 'class' and name in ({literals(bases or [''])})"):
        yield from users.told_of_subclasses(code, path, [each, *code.kept(Classes).ancestors(each)])


def new_module(code: Code, path: str) -> Iterator[Lead]:
    """It may hide a module of the same name, or satisfy an import that used to fail."""
    name = users.module_parts(code, path)[-1]
    is_like = f"(name = {literals([name])} or ends_with(name, {literals(['.' + name])}))"
    for each in code.mentions_where(f"kind = 'import' and family = 'python' and {is_like}"):
        if not each.target_path or each.target_path == f"{path.rpartition('/')[0]}.py":
            yield _runs(each, f"may import the new {path}")


def one_importing_test(code: Code, path: str) -> Iterator[Lead]:
    """If the file no longer imports, this test shows it."""
    suite, files = code.kept(Suite), [path]
    for file in files:
        for each in suite.files_below(file.rpartition("/")[0]) if is_conftest(file) else [file]:
            known = code.definitions(each).values() if suite.is_test_file(each) else ()
            if test := next((x for one in known if one.is_test for x in suite.tests_in(one)), None):
                yield Tests(test, f"shows that {path} still imports")
                return
        importers = (x for x, owner, _ in code.importers.get(file, ()) if not owner)
        files += [each for each in dict.fromkeys(importers) if each not in files]


def changed_docstring(
    code: Code, path: str, defined: Defined | None, old: Node, new: Node
) -> Iterator[Lead]:
    how = "has a docstring that changed"
    if ">>>" in docstring(old) + docstring(new):
        yield from doctests.changed(code, path)
    if defined and not defined.is_test:
        is_read = any(not is_plain(each) for each in decorators_of(code, defined))
        if is_read or (defined.is_class and code.kept(Classes).outside_bases(defined)):
            yield Used(path, defined.key, how)
    name = defined.name if defined else users.module_parts(code, path)[-1]
    texts = code.containing(["__doc__", "getdoc(", "help(", "render_doc("])
    readers = {reader: text for reader, text in texts.items() if reader.endswith(".py")}
    for reader, text in readers.items():
        yield from _docstring_readers(code, reader, text, name, path, defined)
    if defined:
        yield from _handing_to_readers(code, defined, readers)


def _handing_to_readers(code: Code, defined: Defined, readers: dict[str, str]) -> Iterator[Lead]:
    """Code that holds `defined`, and calls a function that reads some docstring."""
    edges = code.graph.edges.into_by_target([code.node(defined.path, defined.key)], ["value"])
    if not edges:
        return
    code.load_definitions(readers)
    owners = (
        code.owner(reader, text.count("\n", 0, found.start()) + 1)
        for reader, text in readers.items()
        for found in _READS_DOCS.finditer(text)
    )
    functions = [each for each in owners if each and each.is_function]
    functions += filter(None, [code.parent(x) for x in functions if x.name == "__init__"])
    calls = code.graph.edges.into({code.node(x.path, x.key) for x in functions}, ["call"])
    callers = {call.origin for call in calls}
    how = f"may read the docstring of {defined.name}, which changed"
    for edge in sorted(edges, key=rank):
        if edge.origin in callers:
            yield Runs(edge.origin.path, edge.line, edge.line, how, edge.origin.key)


def _docstring_readers(
    code: Code, reader: str, text: str, name: str, path: str, defined: Defined | None
) -> Iterator[Lead]:
    lines = text.split("\n")
    is_kin = reader == path or bool(
        defined and any(each.path == reader for each in code.kept(Classes).ancestors(defined))
    )
    own = r"(self|cls|__class__|type\(self\))\.__doc__" if defined else r"(?<![.\w])__doc__"
    for number, line in enumerate(lines, 1):
        if not _READS_DOCS.search(line):
            continue
        owner = code.owner(reader, number)
        is_test = owner is not None and code.roles[reader] == "test"
        around = (
            "\n".join(lines[owner.start_line - 1 : owner.end_line]) if owner and is_test else line
        )
        is_own = is_kin and (not defined or defined.is_class) and re.search(own, line)
        if is_own or re.search(rf"\b{name}\b", around):
            yield Runs(reader, number, number, f"reads the docstring of {name}, which changed")
