"""TypeScript, which counts arguments, and JavaScript, which breaks only on what is not there."""

import posixpath
import re

from warehouse.graph import expressions as e
from warehouse.graph.languages import language_of
from warehouse.graph.languages.script.vocabulary import EXPORT, INDEX, IS_MODULE, WHOLE_EXPORT
from warehouse.graph.linking import members
from warehouse.graph.linking.project import File, Symbol
from warehouse.graph.linking.values import ANY, Atom, Generic, Module, Object, Type
from warehouse.graph.syntax import text_of
from warehouse.review.signatures.codebase import Codebase
from warehouse.review.signatures.dialect import (
    Callee,
    Dialect,
    Site,
    ancestors_of,
    functions_of,
    is_read_whole,
    mentions,
    quotes,
)
from warehouse.review.signatures.forms import Form, Parameter

_MAKES_EXPORTS = re.compile(r"exports\[|__export|declare\s+module")
_MAKES_MEMBERS = re.compile(r"\.prototype\b|Object\.(assign|defineP)|\bthis\[|new Proxy\b")
_SILENCED = re.compile(r"@ts-(expect-error|ignore)")
_EXPECTS_FAILURE = re.compile(r"[tT]hrow|rejects")
# A removed helper of such a name leaves the host's own in its place.
_MAY_BE_GLOBAL = re.compile(
    r"""[A-Z][a-z]\w*|URL\w*|JSON|DOM\w+|HTML\w+|__\w+|(set|clear|request|cancel)[A-Z]\w+|on[a-z]+
    |(after|before)(All|Each)?|(de|en)codeURI\w*|is(NaN|Finite)|parse(Int|Float)|alert|assert|atob
    |btoa|close|confirm|console|crypto|describe|document|escape|event|expect|fetch|focus|global
    |getComputedStyle|history|it|jest|length|localStorage|location|module|name|navigator|open|origin
    |parent|performance|print|process|queueMicrotask|require|screen|self|status|stop|structuredClone
    |test|top|unescape|vi|window""",
    re.VERBOSE,
)


class Script(Dialect):
    looks_up_at_run_time = True
    universal_members = re.compile(
        r"apply|bind|call|constructor|hasOwnProperty|prototype|to(Locale)?String|valueOf"
    )

    def can_break(self, site: Site) -> bool:
        kind = site.reference.kind
        if _is_typed(site.file):
            return "@ts-nocheck" not in site.text
        # Reading what is not there gives undefined, and types are only comments.
        return kind in ("call", "decorator", "inherit", "import")

    def is_guarded(self, site: Site) -> bool:
        name, lines = re.escape(site.reference.name), site.text.split("\n")
        probe = rf"""typeof [\w$.]*\b{name}\b|["']{name}["'] in |\b{name}\s*(\?\.\(|&&|\? )"""
        if re.search(rf"""\[["']{name}["']\]""", lines[site.reference.line - 1]):
            return True  # x["name"] compiles without the member, unless settings are strict.
        if re.search(rf"{probe}|if \(!?[\w$.]*\b{name}\)", site.text):
            return True
        for outer, _ in (pair for node in site.nodes() for pair in ancestors_of(node)):
            above = lines[max(outer.start_point[0] - 1, 0)]
            if outer.start_point[0] >= site.reference.line - 3 and _SILENCED.search(above):
                return True
            if outer.type == "try_statement" and site.reference.kind == "import":
                return True
            called = outer.child_by_field_name("function")
            if called and _EXPECTS_FAILURE.search(text_of(called).rpartition(".")[2]):
                return True
        return False

    def module_may_have(self, site: Site, module: Module, name: str) -> bool:
        return module.file is None or _may_export(site.code, module.file, name, set())

    def scope_may_have(self, site: Site, name: e.Name) -> bool:
        plain = site.reference.name
        if not site.file.binding(IS_MODULE) or site.file.binding(plain):
            return True
        files = (each.file for each in site.code.namesakes(plain))
        is_shared = any(not x.binding(IS_MODULE) or x.path.endswith(".d.ts") for x in files)
        return is_shared or bool(_MAY_BE_GLOBAL.fullmatch(plain))

    def may_import(self, site: Site, specifier: str) -> bool:
        if not specifier.startswith("."):
            return True  # A package's entry points are often built, and so not in its repository.
        stem = posixpath.normpath(posixpath.join(posixpath.dirname(site.file.path), specifier))
        stem = re.sub(r"\.[cm]?[jt]sx?$", "", stem)
        others = (*site.code.roles, *site.code.unread)
        return any(each.startswith((f"{stem}.", f"{stem}/index.")) for each in others)

    def class_may_have(self, site: Site, ancestor: Atom, name: str) -> bool:
        if type(ancestor) is not Object or not is_read_whole(ancestor):
            return True
        code, symbol = site.code, ancestor.symbol
        source, kind = code.source(symbol), symbol.definition.kind
        if not re.search(r"\b(class|interface|enum|namespace)\b", source.partition("{")[0]):
            return True
        if _is_merged(code, symbol) or quotes(source, name) or symbol.definition.decorators:
            return True
        if _is_typed(symbol.file) and _is_typed(site.file):
            has_index = members.member(code.linker, symbol.file.rules, ancestor, INDEX) != ANY
            return has_index or bool(re.search(r"\[\w+\s*:\s*(string|`)", source))
        return kind != "class" or bool(_MAKES_MEMBERS.search(code.text(symbol.file.path)))

    def callee(self, site: Site, target: Atom) -> Callee | None:
        code = site.code
        if not _is_typed(site.file) or site.reference.kind != "call":
            return None
        match target:
            case Type(Object() as instance) | Type(Generic(_, (Object() as instance,))):
                if not is_read_whole(instance) or _is_merged(code, instance.symbol):
                    return None
                found = site.file.rules.constructors(code.linker, instance)
                line = members.ancestry(code.linker, instance)
                if found == ANY and all(map(is_read_whole, line)):
                    is_class = instance.symbol.definition.kind == "class"
                    is_plain = is_class and _is_typed(instance.symbol.file) and len(line) == 1
                    return Callee(instance.symbol, (Form(),)) if is_plain else None
                return self.callee(site, found[0]) if len(found) == 1 else None
        symbols = [each.symbol for each in functions_of(target)]
        if not symbols or not all(_is_as_declared(code, each) for each in symbols):
            return None
        forms = tuple(_form(code, x, each) for x in symbols for each in x.definition.signatures)
        return Callee(symbols[0], forms) if forms else None

    def refusal(self, site: Site, callee: Callee) -> str | None:
        reason = super().refusal(site, callee)
        is_template = reason and re.search(rf"{re.escape(site.reference.name)}\s*`", site.text)
        is_element = reason and re.search(rf"<[\w.]*{re.escape(site.reference.name)}\b", site.text)
        return None if is_template or (is_element and site.file.path.endswith("x")) else reason


def _is_typed(file: File) -> bool:
    language = language_of(file.path)
    return language is not None and language.name == "typescript"


def _may_export(code: Codebase, file: File, name: str, seen: set[File]) -> bool:
    if file in seen:
        return False
    seen.add(file)
    text = code.text(file.path)
    if file.facts.problem or not file.binding(IS_MODULE) or _MAKES_EXPORTS.search(text):
        return True
    if file.binding(EXPORT + name) or name == "default":
        return True
    if file.binding(WHOLE_EXPORT):
        listed = re.search(r"module\.exports\s*=\s*\{([^{}]*)\}", text)
        is_extended = "Object." in text
        return (
            is_extended
            or not listed
            or "..." in listed[1]
            or "[" in listed[1]
            or mentions(listed[1], name)
        )
    if re.search(r"\bexports\b(?!\.)", text):  # Passed on, to be filled elsewhere.
        return True
    stars = file.binding("*")
    for star in stars.options if type(stars) is e.Either else ():
        match code.linker.value(file, star):
            case (Module(_, File() as source),) if not _may_export(code, source, name, seen):
                pass
            case _:
                return True
    return False


def _is_merged(code: Codebase, symbol: Symbol) -> bool:
    """Whether another declaration may add to it."""
    return any(
        each is not symbol
        and (
            each.file is symbol.file
            or re.search(r"declare (module|global)", code.text(each.file.path))
        )
        for each in code.namesakes(symbol.definition.name)
        if each.definition.kind in ("interface", "module", "enum", "class", "namespace")
    )


def _is_as_declared(code: Codebase, symbol: Symbol) -> bool:
    """Not if a variable's own type stands for the function's, or overloads may lie elsewhere."""
    if not _is_typed(symbol.file) or symbol.file.facts.problem:
        return False
    if re.search(
        rf"{re.escape(symbol.definition.name)}[?!]?\s*:", code.source(symbol).partition("(")[0]
    ):
        return False
    if re.search(r"\)\s*(as|satisfies)\b[^;{}]*;?$", code.source(symbol)):
        return False
    owner = symbol.file.symbol(symbol.definition.parent)
    if owner and "hidden" in owner.definition.flags:
        return False
    return not (owner and owner.definition.kind != "function" and _is_merged(code, owner))


def _form(code: Codebase, symbol: Symbol, signature: e.Signature) -> Form:
    source = code.source(symbol)

    def is_required(parameter: e.Parameter) -> bool:
        """One whose type admits `void` may be left out, and a type variable may stand for that."""
        if parameter.optional or re.search(rf"\b{parameter.name}\s*:[^,()]*\bvoid\b", source):
            return False
        if parameter.type is e.UNKNOWN or type(parameter.type) is e.Unknown:
            return True
        value = code.linker.value(symbol.file, parameter.type)
        return bool(value) and value != ANY and not any(type(x) is Generic for x in value)

    listed = [each for each in signature.parameters if each.name != "this"]
    fixed = [Parameter(x.name, is_required(x)) for x in listed if not x.variadic]
    return Form(tuple(fixed), len(fixed) < len(listed))
