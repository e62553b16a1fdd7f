"""Whether a value of one Java type may be used as another. None means that we cannot tell."""

from collections.abc import Sequence

from warehouse.graph.linking import members
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.rules import Rules
from warehouse.graph.linking.values import (
    ANYTHING,
    Atom,
    External,
    Generic,
    Object,
    String,
    Value,
)

BOXES = {
    "boolean": "Boolean",
    "byte": "Byte",
    "short": "Short",
    "char": "Character",
    "int": "Integer",
    "long": "Long",
    "float": "Float",
    "double": "Double",
}
UNBOXED = {box: primitive for primitive, box in BOXES.items()}
NUMBERS = ("byte", "short", "char", "int", "long", "float", "double")  # Narrowest first.
_FINAL = {"String", "StringBuilder", "Class", "Optional", "array", "void", *BOXES, *UNBOXED}


def library_name(atom: Atom) -> str:
    """The name of a type in the stub, or "" for any other."""
    if type(atom) is Object and not atom.symbol.file.path:
        return atom.symbol.definition.name
    return "String" if type(atom) is String else ""


def is_known(atom: Atom) -> bool:
    """Whether `atom` is an instance of a type that we can name."""
    if type(atom) is External:
        last = atom.steps.rpartition(".")[2]
        return last.endswith("()") and last[:1].isupper()
    return isinstance(atom, Object | Generic | String)


def widens(given: str, wanted: str) -> bool:
    if given not in NUMBERS or wanted not in NUMBERS or wanted == "char":
        return given == wanted
    return NUMBERS.index(given) <= NUMBERS.index(wanted)


def erasure(value: Value) -> object:
    """Equal for two types that a signature does not tell apart."""
    atom = value[0] if value else ANYTHING
    if type(atom) is Generic:
        return "Object" if atom.bound == (ANYTHING,) else erasure(atom.bound)
    if type(atom) is Object and atom.arguments and library_name(atom) == "array":
        return ("array", erasure(atom.arguments[0]))
    return library_name(atom) or members.identity(atom)


def is_subtype(linker: Linker, rules: Rules, given: Atom, wanted: Atom) -> bool | None:
    """Among reference types, and type arguments aside."""
    if type(wanted) is Generic:
        bounds = (each for each in wanted.bound if each is not ANYTHING)
        return all_of([is_subtype(linker, rules, given, each) for each in bounds])
    name = library_name(wanted)
    if name == "Object":
        return True
    if not is_known(given) or not is_known(wanted):
        return None
    if name == library_name(given) == "array":
        return _holds_subtype(linker, rules, given, wanted)
    ancestors = [each for line in members.lines(linker, rules, given) for each in line]
    if members.identity(wanted) in map(members.identity, ancestors):
        return True
    if name in _FINAL or (type(wanted) is Object and not name):
        return False
    if type(given) is Generic and ancestors == [ANYTHING]:
        return False
    return False if all(type(each) is Object for each in ancestors) else None


def _holds_subtype(linker: Linker, rules: Rules, given: Atom, wanted: Atom) -> bool | None:
    match given, wanted:
        case Object(_, ((inner,),)), Object(_, ((outer,),)) if inner is not ANYTHING:
            if library_name(inner) in BOXES or library_name(outer) in BOXES:
                return inner == outer
            return is_subtype(linker, rules, inner, outer)
    return None


def all_of(answers: Sequence[bool | None]) -> bool | None:
    return False if False in answers else None if None in answers else True


def boxed(linker: Linker, rules: Rules, atom: Atom) -> Atom:
    box = BOXES.get(library_name(atom))
    return linker.library_instance(rules, box)[0] if box else atom
