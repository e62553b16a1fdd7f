"""What a Python function or class takes when it is called, unless something may alter it."""

import builtins
import enum
import re
import sys
from collections.abc import Sequence

from tree_sitter import Node

from warehouse.graph import expressions as e
from warehouse.graph.linking import members
from warehouse.graph.linking.project import Symbol
from warehouse.graph.linking.values import (
    Atom,
    External,
    Function,
    Generic,
    Object,
    Parent,
    Type,
)
from warehouse.graph.syntax import text_of
from warehouse.review.signatures.codebase import Codebase
from warehouse.review.signatures.dialect import (
    Callee,
    Site,
    is_read_whole,
    mentions,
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
_STANDARD = {"", "typing_extensions", *sys.stdlib_module_names}


def standard_class(atom: Atom) -> type | None:
    """A base class whose members are the same wherever Python runs."""
    found = None
    if type(atom) is External and atom.module in ("", "enum"):
        found = getattr(enum if atom.module else builtins, atom.steps.strip(".()"), None)
    elif type(atom) is Object and not atom.symbol.file.path:
        found = getattr(builtins, atom.symbol.definition.name, None)
    return found if isinstance(found, type) and found is not type else None


def declares(owner: Symbol, name: str) -> bool:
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


def _is_standard(atom: Function | Type) -> bool:
    inner = atom.instance if isinstance(atom, Type) else atom
    return isinstance(inner, Function | Object) and not inner.symbol.file.path


def _header(code: Codebase, symbol: Symbol) -> str:
    bases = definition_in(code.node(symbol)).child_by_field_name("superclasses")
    return text_of(bases) if bases else ""


def is_plain(code: Codebase, instance: Object) -> bool:
    if not is_read_whole(instance) or instance.symbol.file.path.endswith(".pyi"):
        return False
    has_metaclass = re.search(
        r"metaclass\s*=(?!\s*(abc\.)?ABCMeta)", _header(code, instance.symbol)
    )
    return not has_metaclass and _marks(code, instance.symbol) is not None


def form_of(code: Codebase, symbol: Symbol) -> Form | None:
    file = symbol.file
    if not file.path.endswith(".py") or file.facts.problem or "overload" in symbol.definition.flags:
        return None
    return None if _marks(code, symbol) is None else function_form(code.node(symbol))


def as_reached(site: Site, symbol: Symbol, form: Form) -> tuple[Form, ...]:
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


def constructor(code: Codebase, instance: Object) -> Callee | None:
    line, own = members.ancestry(code.linker, instance), instance.symbol
    if not is_read_whole(instance):
        return None
    if re.fullmatch(r"\((\w+\.)?NamedTuple\)", _header(code, own)):
        fields: dict[str, Parameter] = {}
        is_known = is_plain(code, instance) and add_fields(code.node(own), False, fields)
        return Callee(own, (Form(tuple(fields.values())),)) if is_known else None
    if not all(_is_made_as_usual(code, each) for each in line):
        return None
    for position, each in enumerate(line):
        if type(each) is not Object or not each.symbol.file.path:
            return None
        if declares(each.symbol, "__init__"):
            match each.symbol.file.rules.own_member(code.linker, each.symbol, "__init__"):
                case (Function(symbol),) if form := form_of(code, symbol):
                    return Callee(symbol, (form.without_receiver(),))
            return None
        options = _dataclass_options(code, each.symbol)
        if options is not None and options.get("init") != "False":
            return _dataclass(code, line[position:])
    return Callee(own, (Form(),))


def _is_made_as_usual(code: Codebase, ancestor: Atom) -> bool:
    """`__new__` may give an object of another class, whose `__init__` is then not run."""
    if standard := standard_class(ancestor):
        return not issubclass(standard, enum.Enum)
    if type(ancestor) is not Object or not is_plain(code, ancestor):
        return False
    return not any(declares(ancestor.symbol, x) for x in ("__new__", "__init_subclass__"))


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
