"""Python, where much can be added or replaced at run time."""

import builtins
import enum
import posixpath
import re
import sys
from collections.abc import Sequence

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.linking import members
from warehouse.graph.linking.project import File, Symbol
from warehouse.graph.linking.values import (
    Atom,
    External,
    Function,
    Generic,
    Module,
    Object,
    Parent,
    Type,
)
from warehouse.graph.syntax import text_of
from warehouse.review.signatures.codebase import Codebase
from warehouse.review.signatures.dialect import (
    Callee,
    Dialect,
    Site,
    ancestors_of,
    is_read_whole,
    mentions,
    quotes,
)
from warehouse.review.signatures.forms import Form, Parameter
from warehouse.review.signatures.python_forms import (
    add_fields,
    definition_in,
    function_form,
    options_of,
)

# Any other decorator may change what a function takes or what a class has.
_TRANSPARENT = re.compile(
    r"abstractmethod|(async)?contextmanager|(lru_)?cache|classmethod|staticmethod|dataclass"
    r"|deprecated|final|override|runtime_checkable|total_ordering|unique"
)
_IMPLICIT_CLASS_METHODS = ("__init_subclass__", "__class_getitem__")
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
        if standard := _standard_class(ancestor):
            return any(name in vars(each) for each in standard.__mro__)
        if type(ancestor) is not Object or not _is_plain(site.code, ancestor):
            return True
        symbol, text = ancestor.symbol, site.code.text(ancestor.symbol.file.path)
        source = site.code.source(symbol)
        return (
            any(_declares(symbol, hook) for hook in _HOOKS)
            or bool(_MAKES_MEMBERS.search(source))
            or quotes(source, name)
            or bool(re.search(rf"setattr\(\s*(cls|{re.escape(symbol.definition.name)})\b", text))
        )

    def callee(self, site: Site, target: Atom) -> Callee | None:
        match target:
            case Type(Object() as instance) | Type(Generic(_, (Object() as instance,))):
                return _constructor(site.code, instance)
            case Function(symbol) if form := _form(site.code, symbol):
                return Callee(symbol, _as_reached(site, symbol, form))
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
            clauses = iter((outer, *outer.children_by_field_name("alternative")))
            tests = filter(None, (each.child_by_field_name("condition") for each in clauses))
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
    if not file.path.endswith(".py") or file.facts.problem or file.binding("__getattr__"):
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


def _has_other_form(code: Codebase, module: str) -> bool:
    """Such as Cython's source, or a file too large to index."""
    compiled = (f"{module}.{suffix}" for suffix in ("pyx", "c", "cpp", "rs", "py.in"))
    return any(x in code.roles for x in compiled) or any(
        each.startswith((f"{module}.", f"{module}/")) for each in code.unread
    )


def _standard_class(atom: Atom) -> type | None:
    """A base class whose members are the same wherever Python runs."""
    found = None
    if type(atom) is External and atom.module in ("", "enum"):
        found = getattr(enum if atom.module else builtins, atom.steps.strip(".()"), None)
    elif type(atom) is Object and not atom.symbol.file.path:
        found = getattr(builtins, atom.symbol.definition.name, None)
    return found if isinstance(found, type) and found is not type else None


def _declares(owner: Symbol, name: str) -> bool:
    return owner.file.binding(f"{owner.definition.key}.{name}") is not None


def _marks(code: Codebase, symbol: Symbol) -> dict[str, Node] | None:
    """Its decorators by name. None unless they all leave it as it is written."""
    marks = {}
    for child in code.node(symbol).named_children if symbol.definition.decorators else ():
        if child.type == "decorator":
            marks[text_of(child).partition("(")[0].rpartition(".")[2].strip("@ \n")] = child
    for each in symbol.definition.decorators:
        for atom in code.linker.value(symbol.file, each.callee if type(each) is e.Call else each):
            if isinstance(atom, Function | Type) and not _is_standard(atom):
                return None
            if type(atom) is External and atom.module.partition(".")[0] not in _STANDARD:
                return None
    if len(marks) < len(symbol.definition.decorators):
        return None
    return marks if all(map(_TRANSPARENT.fullmatch, marks)) else None


_STANDARD = {"", "typing_extensions", *sys.stdlib_module_names}


def _is_standard(atom: Function | Type) -> bool:
    inner = atom.instance if isinstance(atom, Type) else atom
    return isinstance(inner, Function | Object) and not inner.symbol.file.path


def _header(code: Codebase, symbol: Symbol) -> str:
    bases = definition_in(code.node(symbol)).child_by_field_name("superclasses")
    return text_of(bases) if bases else ""


def _is_plain(code: Codebase, instance: Object) -> bool:
    if not is_read_whole(instance) or instance.symbol.file.path.endswith(".pyi"):
        return False
    has_metaclass = re.search(
        r"metaclass\s*=(?!\s*(abc\.)?ABCMeta)", _header(code, instance.symbol)
    )
    return not has_metaclass and _marks(code, instance.symbol) is not None


def _form(code: Codebase, symbol: Symbol) -> Form | None:
    file = symbol.file
    if not file.path.endswith(".py") or file.facts.problem or "overload" in symbol.definition.flags:
        return None
    return None if _marks(code, symbol) is None else function_form(code.node(symbol))


def _as_reached(site: Site, symbol: Symbol, form: Form) -> tuple[Form, ...]:
    """With or without `self`. Both, if the call does not show which."""
    definition, owners = symbol.definition, site.owners()
    marks = _marks(site.code, symbol) or {}
    through_instance = [isinstance(x, Object | Generic | Parent) for x in owners]
    if "staticmethod" in marks or definition.name == "__new__":
        return (form,)
    if "classmethod" in marks or definition.name in _IMPLICIT_CLASS_METHODS:
        return (form.without_receiver(),)
    if definition.kind != "method":
        return (form, form.without_receiver()) if any(through_instance) else (form,)
    if owners and all(through_instance):
        return (form.without_receiver(),)
    if owners and all(type(each) is Type for each in owners):
        return (form,)
    return form.without_receiver(), form


def _constructor(code: Codebase, instance: Object) -> Callee | None:
    line, own = members.ancestry(code.linker, instance), instance.symbol
    if not is_read_whole(instance):
        return None
    if re.fullmatch(r"\((\w+\.)?NamedTuple\)", _header(code, own)):
        fields: dict[str, Parameter] = {}
        is_known = _is_plain(code, instance) and add_fields(code.node(own), False, fields)
        return Callee(own, (Form(tuple(fields.values())),)) if is_known else None
    for each in line:
        if standard := _standard_class(each):
            if issubclass(standard, enum.Enum):
                return None
        elif type(each) is not Object or not _is_plain(code, each):
            return None
        elif _declares(each.symbol, "__init_subclass__") and each is not instance:
            return None
    for position, each in enumerate(line):
        if type(each) is not Object or not each.symbol.file.path:
            return None
        if _declares(each.symbol, "__init__"):
            match each.symbol.file.rules.own_member(code.linker, each.symbol, "__init__"):
                case (Function(symbol),) if form := _form(code, symbol):
                    is_made_alike = not any(_makes_its_own(x) for x in line)
                    return Callee(symbol, (form.without_receiver(),)) if is_made_alike else None
            return None
        if (options := _dataclass_options(code, each.symbol)) is not None:
            if options.get("init") != "False":
                return _dataclass(code, line[position:])
    return None if any(map(_makes_its_own, line)) else Callee(own, (Form(),))


def _makes_its_own(ancestor: Atom) -> bool:
    """`__new__` may give an object of another class, whose `__init__` is then not run."""
    return type(ancestor) is Object and _declares(ancestor.symbol, "__new__")


def _dataclass_options(code: Codebase, symbol: Symbol) -> dict[str, str] | None:
    mark = (_marks(code, symbol) or {}).get("dataclass")
    if mark is None:
        return None
    options = options_of(mark.named_children[0])
    return {"unknown": ""} if options is None else options


def _dataclass(code: Codebase, line: Sequence[Atom]) -> Callee | None:
    classes = [each.symbol for each in line if type(each) is Object and each.symbol.file.path]
    fields: dict[str, Parameter] = {}
    for symbol in reversed(classes):
        if (options := _dataclass_options(code, symbol)) is not None:
            keyword_only = options.get("kw_only") == "True"
            if "unknown" in options or not add_fields(code.node(symbol), keyword_only, fields):
                return None
    # A field without a value takes an ancestor's attribute of that name as its default.
    plain = [code.source(x) for x in classes if _dataclass_options(code, x) is None]
    parameters = (
        x._replace(required=x.required and not any(mentions(text, x.name) for text in plain))
        for x in fields.values()
    )
    return Callee(classes[0], (Form(tuple(parameters)),))
