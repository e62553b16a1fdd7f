"""Java, where a call needs an overload that takes its arguments' types."""

import re

from warehouse.graph import expressions as e
from warehouse.graph.facts import CLASS_KINDS
from warehouse.graph.languages.java import inheritance, overloads
from warehouse.graph.languages.java.lowering import IMPORTED, STATIC_IMPORTED
from warehouse.graph.linking import generics, members
from warehouse.graph.linking.calls import Arguments
from warehouse.graph.linking.values import Atom, Function, Module, Object, Type
from warehouse.review.signatures.dialect import (
    Callee,
    Dialect,
    Site,
    functions_of,
    is_read_whole,
)
from warehouse.review.signatures.forms import Form

_GENERATES_MEMBERS = re.compile(r"\blombok\b")
_OF_AN_ENUM = re.compile(r"compareTo|getDeclaringClass|name|ordinal|valueOf|values")


class Java(Dialect):
    universal_members = re.compile(
        r"class|clone|equals|finalize|getClass|hashCode|notify(All)?|this|toString|wait"
    )

    def module_may_have(self, site: Site, module: Module, name: str) -> bool:
        return self.may_import(site, name)

    def may_import(self, site: Site, specifier: str) -> bool:
        stem = specifier.rpartition(".")[2]
        others = (x.rpartition("/")[2] for x in (*site.code.unread, *site.code.roles))
        suffixes = ("kt", "scala", "groovy", "proto", "java.in")
        is_unread = any(x.endswith(f"/{stem}.java") for x in site.code.unread)
        return is_unread or not {f"{stem}.{x}" for x in suffixes}.isdisjoint(others)

    def scope_may_have(self, site: Site, name: e.Name) -> bool:
        file, linker, plain = site.file, site.code.linker, site.reference.name
        if file.binding(IMPORTED + plain) or self.universal_members.fullmatch(plain):
            return True
        is_method = name.name != plain
        around: list[Atom] = []
        key = name.within
        while key and (symbol := file.symbol(key)):
            if symbol.definition.kind in CLASS_KINDS:
                around.append(generics.own_instance(linker, symbol))
            key = symbol.definition.parent
        for listed in (file.binding("*"), file.binding(STATIC_IMPORTED + plain)):
            for atom in linker.value(file, listed) if listed else ():
                if type(atom) is Type:
                    around.append(atom.instance)
                elif type(atom) is not Module or not (
                    is_method or linker.project.has_package(atom.name)
                ):
                    return True
        lines = (line for each in around for line in members.lines(linker, file.rules, each))
        is_open = any(self.class_may_have(site, x, plain) for line in lines for x in line)
        return is_open or (not is_method and self.may_import(site, plain))

    def class_may_have(self, site: Site, ancestor: Atom, name: str) -> bool:
        if type(ancestor) is not Object:
            return True
        symbol = ancestor.symbol
        if not symbol.file.path:
            kind = symbol.definition.name
            return kind not in ("Object", "Enum") or bool(_OF_AN_ENUM.fullmatch(name))
        if symbol.file.facts.problem or _GENERATES_MEMBERS.search(site.code.text(symbol.file.path)):
            return True
        return symbol.definition.kind == "enum" and bool(_OF_AN_ENUM.fullmatch(name))

    def callee(self, site: Site, target: Atom) -> Callee | None:
        if site.reference.kind != "call":
            return None
        options = _options(site, target)
        symbols = [each.symbol for each in options]
        if type(target) is Type and type(instance := target.instance) is Object:
            if not is_read_whole(instance) or self.class_may_have(site, instance, ""):
                return None
            if "record " in instance.symbol.definition.signature:
                symbols = symbols if len(symbols) > 1 or _is_canonical(site, options) else []
            elif not options and instance.symbol.definition.kind == "class":
                return Callee(instance.symbol, (Form(),))
        elif any(
            inheritance.OPEN in x.env and x.symbol.definition.kind == "method" for x in options
        ):
            return None
        for symbol in symbols:
            if not symbol.file.path or symbol.file.facts.problem:
                return None
            if _GENERATES_MEMBERS.search(site.code.text(symbol.file.path)):
                return None
        forms = tuple(Form.of(each) for x in symbols for each in x.definition.signatures)
        return Callee(symbols[0], forms) if forms else None

    def refusal(self, site: Site, callee: Callee) -> str | None:
        if reason := super().refusal(site, callee):
            return reason
        call = site.reference.expr
        assert type(call) is e.Call
        arguments = Arguments(site.code.linker, site.file, call)
        options = [x for target in site.targets() for x in _options(site, target)]
        if options and not overloads.may_apply(options, arguments):
            return "passes arguments of types that are not accepted"
        return None


def _options(site: Site, target: Atom) -> list[Function]:
    if type(target) is Type and type(target.instance) is Object:
        found = site.file.rules.constructors(site.code.linker, target.instance)
        return list(inheritance.functions_in(found))
    return list(functions_of(target))


def _is_canonical(site: Site, options: list[Function]) -> bool:
    """Whether a record's only constructor is the one that its components imply."""
    return len(options) == 1 and "this(" not in site.code.source(options[0].symbol)
