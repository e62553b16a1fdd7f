"""Python, where much can be added or replaced at run time."""

import builtins
import posixpath
import re
import sys

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.linking.project import File
from warehouse.graph.linking.values import (
    Atom,
    Function,
    Generic,
    Module,
    Object,
    Type,
)
from warehouse.graph.syntax import text_of
from warehouse.review.signatures.codebase import Codebase
from warehouse.review.signatures.dialect import (
    Callee,
    Dialect,
    Site,
    ancestors_of,
    mentions,
    quotes,
)
from warehouse.review.signatures.python_callees import (
    as_reached,
    constructor,
    declares,
    form_of,
    is_plain,
    standard_class,
)

_MAKES_NAMES = re.compile(r"\b(globals|locals|vars)\(\)|\bsys\.modules\b|\bexec\(|\b__path__\b")
_MAKES_MEMBERS = re.compile(r"\bsetattr\(|__setattr__\(|\b__dict__\b|\b(vars|locals)\(|_wrapper\(")
_HOOKS = ("__getattr__", "__getattribute__", "__init_subclass__")
_FAILURES = re.compile(r"\b(Import|ModuleNotFound|Attribute|Type|Name)Error\b")
_EXPECTS_FAILURE = re.compile(r"raises|Raises|suppress")
_PROBES = re.compile(
    r"(?i:version)|\b(has|get)attr\b|signature|argspec|TYPE_CHECKING|find_spec|\bFalse\b"
    r"|(?i:\b_?(has|have|is|supports?)_\w*\d)|\b_?(HAS|HAVE|IS)_|\b_?[A-Z][A-Z_]*\d"
)


class Python(Dialect):
    looks_up_at_run_time = True
    universal_members = re.compile(r"__\w+__|mro|register")

    def can_break(self, site: Site) -> bool:
        # An annotation may never be evaluated, and a write makes what it names.
        return site.reference.kind not in ("type", "write") and not site.file.path.endswith(".pyi")

    def is_guarded(self, site: Site) -> bool:
        name = re.escape(site.reference.name)
        if re.search(rf"""(attr|patch\.object)\([^\n]*["']{name}["']""", site.text):
            return True
        pairs = (pair for node in site.nodes() for pair in ancestors_of(node))
        return any(_guards(site, outer, inner) for outer, inner in pairs)

    def module_may_have(self, site: Site, module: Module, name: str) -> bool:
        child = posixpath.join(module.name, name)
        return _has_other_form(site.code, child) or (
            module.file is not None and _may_bind(site.code, module.file, name, set())
        )

    def scope_may_have(self, site: Site, name: e.Name) -> bool:
        return hasattr(builtins, name.name) or _may_bind(site.code, site.file, name.name, set())

    def may_import(self, site: Site, specifier: str) -> bool:
        code, (parent, _, name) = site.code, specifier.rpartition(".")
        if not specifier.startswith(".") and "." not in specifier:
            return specifier in sys.stdlib_module_names
        while parent:
            parent = parent if parent.strip(".") else f"{parent}."
            match code.linker.value(site.file, e.Import(parent)):
                case (Module(folder, file),):
                    is_open = file is not None and _MAKES_NAMES.search(code.text(file.path))
                    return bool(is_open) or _has_other_form(code, posixpath.join(folder, name))
            parent, _, name = parent.rpartition(".") if parent.strip(".") else ("", "", "")
        return False

    def class_may_have(self, site: Site, ancestor: Atom, name: str) -> bool:
        if standard := standard_class(ancestor):
            return any(name in vars(each) for each in standard.__mro__)
        if type(ancestor) is not Object or not is_plain(site.code, ancestor):
            return True
        symbol, text = ancestor.symbol, site.code.text(ancestor.symbol.file.path)
        source = site.code.source(symbol)
        return (
            any(declares(symbol, hook) for hook in _HOOKS)
            or bool(_MAKES_MEMBERS.search(source))
            or quotes(source, name)
            or bool(re.search(rf"setattr\(\s*(cls|{re.escape(symbol.definition.name)})\b", text))
        )

    def callee(self, site: Site, target: Atom) -> Callee | None:
        match target:
            case Type(Object() as instance) | Type(Generic(_, (Object() as instance,))):
                return constructor(site.code, instance)
            case Function(symbol) if form := form_of(site.code, symbol):
                return Callee(symbol, as_reached(site, symbol, form))
        return None


def _guards(site: Site, outer: Node, inner: Node) -> bool:
    match outer.type:
        case "try_statement":
            clauses = (x for x in outer.named_children if x.type.startswith("except"))
            caught = [text_of(each).partition(":")[0] for each in clauses]
            # Around a call, catching everything only hides the failure.
            is_import = site.reference.kind == "import"
            return any(
                _FAILURES.search(x) or (is_import and re.search(r"except\s*$|Exception\b", x))
                for x in caught
            )
        case "with_statement":
            return any(_EXPECTS_FAILURE.search(text_of(x)) for x in outer.named_children[:1])
        case "if_statement":
            branches = (outer, *outer.children_by_field_name("alternative"))
            tests = filter(None, (each.child_by_field_name("condition") for each in branches))
            is_import = site.reference.kind == "import"
            return any(x != inner and (is_import or _PROBES.search(text_of(x))) for x in tests)
        case "conditional_expression" | "boolean_operator":
            return any(_PROBES.search(text_of(x)) for x in outer.named_children if x != inner)
        case "decorated_definition":
            marks = (x for x in outer.named_children if x.type == "decorator")
            return any(re.search(r"skip|xfail|expectedFailure", text_of(x)) for x in marks)
        case "block":  # An earlier probe that returns.
            earlier = (x for x in outer.named_children if x.end_byte <= inner.start_byte)
            probes = (text_of(x).partition("\n") for x in earlier if x.type == "if_statement")
            return any(_PROBES.search(x[0]) and re.search(r"return|skip", x[2]) for x in probes)
        case "lambda":  # As in assertRaises(TypeError, lambda: …).
            call = outer.parent.parent if outer.parent else None
            return bool(call and _EXPECTS_FAILURE.search(text_of(call).partition("(")[0]))
    return False


def _may_bind(code: Codebase, file: File, name: str, seen: set[File]) -> bool:
    if file in seen:
        return False
    seen.add(file)
    if not file.path.endswith(".py") or file.facts.problem or _may_compute(code, file, name):
        return True
    text = code.text(file.path)
    if _MAKES_NAMES.search(text) or re.search(rf"\bglobal .*\b{re.escape(name)}\b", text):
        return True
    stars = file.binding("*")
    for star in stars.options if type(stars) is e.Either else ():
        match code.linker.value(file, star):
            case (Module(_, File() as source),) if not _may_bind(code, source, name, seen):
                is_listed = source.binding("*exported") and quotes(code.text(source.path), name)
                if source.binding(name) and (is_listed or source.binding("*exported") is e.UNKNOWN):
                    return True
            case _:
                return True
    return file.binding(name) is not None


def _may_compute(code: Codebase, file: File, name: str) -> bool:
    """Not if the module's `__getattr__` only compares with other names, and then raises."""
    hook = file.binding("__getattr__")
    if type(hook) is not e.Defined or not (symbol := file.symbol(hook.key)):
        return hook is not None
    shape = r"def __getattr__\((\w+)[^\n]*\n(.*\n)    raise AttributeError\([^\n]*\)\s*"
    if not (found := re.fullmatch(shape, code.source(symbol), re.DOTALL)):
        return True
    rest = re.sub(rf"""\b(el)?if {found[1]} == ["']\w+["']:""", "", found[2])
    return quotes(found[2], name) or mentions(rest, found[1]) or "\n    return" in f"\n{rest}"


def _has_other_form(code: Codebase, module: str) -> bool:
    """Such as Cython's source, or a file too large to index."""
    compiled = (f"{module}.{suffix}" for suffix in ("pyx", "c", "cpp", "rs", "py.in"))
    return any(x in code.roles for x in compiled) or any(
        each.startswith((f"{module}.", f"{module}/")) for each in code.unread
    )
