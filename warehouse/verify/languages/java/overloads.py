"""Chooses among Java's methods of one name."""

from warehouse.verify.languages.java.classes import Class, Method
from warehouse.verify.languages.java.types import Operand, widens

OF_EVERY_OBJECT = {
    *("equals", "hashCode", "toString", "clone", "finalize", "getClass"),
    *("wait", "notify", "notifyAll"),
}


def chosen(caller: Class, home: Class, methods: list[Method], args: list[Operand]) -> Method | None:
    """The overload that javac takes, if we can be sure of it."""
    kinds = [each.type for each in args]
    fitting = [x for x in methods if not x.is_variadic and len(x.params) == len(args)]
    if (len(methods) > 1 or home.inherits) and not all(map(caller.surely_sees, fitting)):
        return None
    exact = [x for x in fitting if [each.type for each in x.params] == kinds]
    if exact or not fitting or not home.file.is_whole:
        return exact[0] if exact and home.file.is_whole else None
    is_inherited = home.inherits or fitting[0].name in OF_EVERY_OBJECT
    if is_inherited and fitting[0].node.type == "method_declaration":
        return None
    if len(fitting) == 1 and not any(each.is_variadic for each in methods):
        return fitting[0]
    if not all(each.is_number for each in kinds):
        return None
    wider = [x for x in fitting if all(map(widens, kinds, (y.type for y in x.params)))]
    return next((x for x in wider if all(_is_as_narrow(x, y) for y in wider)), None)


def _is_as_narrow(method: Method, other: Method) -> bool:
    return all(widens(x.type, y.type) for x, y in zip(method.params, other.params, strict=True))
