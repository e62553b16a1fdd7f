"""The declarations that a piece of code may depend on directly. In doubt, it depends."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from warehouse.verify.normal.declarations import Declaration
from warehouse.verify.normal.forms import Form, Mention
from warehouse.verify.normal.versions import Version
from warehouse.verify.sources import Site

_NAME = re.compile(r"[\w$]+")
_PACKAGE_FILES = {"__init__", "index", "mod", "lib", "main"}
_WHOLE_MODULE = {"default", "exports"}
_PLAIN_BASES = {
    "object",
    "Generic",
    "Protocol",
    "ABC",
    "Serializable",
    "Cloneable",
    "Exception",
    "Error",
}
_EVALUATES = {"eval", "exec", "globals"}


@dataclass
class Lookup:
    version: Version
    overridden: frozenset[str] | None  # In either version.
    _uses: dict[Declaration, list[Declaration]] = field(default_factory=dict)
    _lineages: dict[str, set[str]] = field(default_factory=dict)
    _modules: dict[str, frozenset[str]] = field(default_factory=dict)

    def used_by(self, user: Declaration) -> list[Declaration]:
        if user not in self._uses:
            self._uses[user] = list(dict.fromkeys(self.used_in(self.version.form(user), user)))
        return self._uses[user]

    def used_in(self, form: Form, user: Declaration) -> Iterator[Declaration]:
        version = self.version
        for mention in sorted(form.mentions):
            yield from self._meant_by(mention, user)
        if "require" in form.words:
            yield from (
                x for name in _WHOLE_MODULE for x in self._meant_by(Mention(name, True), user)
            )
        if form.words & _EVALUATES & {x.name for x in form.mentions if not x.is_member}:
            yield from version.files[user.path]
        if user.text.startswith("#") and "##" in user.text:  # It pastes names together.
            yield from version.all()
        is_inherited = any(x not in version.named for x in form.own_calls)
        if form.words & version.dialect.layout.reflection or (
            is_inherited and self._has_outside_base(user.owner)
        ):
            yield from version.owned.get(user.owner, ())

    def governing(self, declaration: Declaration) -> Iterator[Declaration]:
        """What decides its meaning, or may replace it or alter its value, without being named."""
        version, layout = self.version, self.version.dialect.layout
        yield from version.ambient.get(declaration.path, ())
        if declaration.kind in ("import", "ambient"):
            named = set(_NAME.findall(declaration.text))
            for path, ambient in version.ambient.items():
                if _stem(path) in named and (layout.files_are_scopes or layout.reads_in_order):
                    yield from ambient
        for name in declaration.names:
            yield from self.writers.get(name, ())
            if declaration.kind in ("value", "type", "import"):
                yield from (
                    x
                    for x in self.handlers.get(name, ())
                    if declaration.kind != "import" and self._sees(x, declaration)
                )
            if not layout.overloads or layout.reads_in_order:
                namesakes = version.named[name]
                is_shared = layout.reads_in_order
                yield from (
                    x
                    for x in namesakes
                    if x.owner == declaration.owner
                    and (x.path == declaration.path or is_shared)
                    and (not layout.overloads or x.kind != declaration.kind)
                )

    def implicit_members(self, type_name: str, is_built: bool) -> Iterator[Declaration]:
        """What may run, or be read, wherever a value of the type goes."""
        layout = self.version.dialect.layout
        is_called_back = is_built and self._has_outside_base(type_name)
        for each in self.version.owned.get(type_name, ()):
            if self.is_constructor(each) or each.kind in ("value", "statement"):
                is_layout = (
                    layout.reads_in_order
                    or not each.names
                    or each.nodes[-1].type == "enum_constant"
                )
                if (
                    is_built
                    or is_layout
                    or any(map(layout.implicit.fullmatch, each.names))
                    and not self.is_constructor(each)
                ):
                    yield each
            elif self.is_implicit(each) or (is_called_back and each.kind == "function"):
                yield each

    def is_constructor(self, member: Declaration) -> bool:
        constructors = self.version.dialect.layout.constructors
        return any(x == member.owner or constructors.fullmatch(x) for x in member.names)

    def is_implicit(self, member: Declaration) -> bool:
        if member.parent and member.parent.nodes[-1].child_by_field_name("trait"):
            return True
        implicit = self.version.dialect.layout.implicit
        is_named = any(x[:1] == "[" or implicit.fullmatch(x) for x in member.names)
        return (is_named or (bool(member.owner) and not member.names)) and not self.is_constructor(
            member
        )

    @cached_property
    def implicit(self) -> list[Declaration]:
        """The functions that may run without being named."""
        overloads = self.version.dialect.layout.overloads
        functions = (x for x in self.version.all() if x.kind == "function")
        return [x for x in functions if (x.owner or overloads) and self.is_implicit(x)]

    @cached_property
    def writers(self) -> dict[str, list[Declaration]]:
        """By name, the code that may assign it as its file is loaded."""
        return self._loading[0]

    @cached_property
    def handlers(self) -> dict[str, list[Declaration]]:
        """By name, the code that may hand it on, and so alter it, as its file is loaded."""
        return self._loading[1]

    def runs_on_loading(self, declaration: Declaration) -> bool:
        layout = self.version.dialect.layout
        if not layout.runs_on_loading or declaration.tokens:
            return False
        if declaration.kind == "function":
            is_decorated = declaration.text.startswith("@") and layout.files_are_scopes
            is_init = declaration.names == ("init",) and self.version.dialect.family == "go"
            return not declaration.owner and (is_decorated or is_init)
        if declaration.kind == "type":
            return layout.files_are_scopes and declaration.text.startswith("@")
        return declaration.kind in ("value", "statement")

    @cached_property
    def _loading(self) -> tuple[dict[str, list[Declaration]], dict[str, list[Declaration]]]:
        writers, handlers = defaultdict(list), defaultdict(list)
        for each in filter(self.runs_on_loading, self.version.all()):
            assigned, passed = set(), set()
            for form in self._run_by(each):
                assigned |= form.assigns
                passed |= {x.name for x in form.mentions if not x.is_member}
            for name in assigned - set(each.names if each.kind == "value" else ()):
                writers[name].append(each)
            for name in passed:
                handlers[name].append(each)
        return writers, handlers

    def _run_by(self, statement: Declaration) -> Iterator[Form]:
        """Its own form, then those of the functions of its file that it may call by name."""
        version, nodes = self.version, statement.nodes[-1].named_children
        decorators = [x for x in nodes if x.type == "decorator"]
        first = (
            version.normaliser(statement.path).form(decorators)
            if decorators
            else version.form(statement)
        )
        seen, waiting = {statement}, [first]
        while waiting:
            yield (form := waiting.pop())
            names = form.own_calls | {x.name for x in form.mentions if not x.is_member}
            for each in (x for name in names if form.calls for x in version.named.get(name, ())):
                is_near = each.path == statement.path and each.owner in ("", statement.owner)
                if each.kind == "function" and is_near and each not in seen:
                    seen.add(each)
                    waiting.append(version.form(each))

    def _sees(self, user: Declaration, declaration: Declaration) -> bool:
        """Whether it could change it. Nothing can be done to a number or a text by passing it."""
        if declaration.kind == "value" and _is_literal(self.version.form(declaration), declaration):
            return (
                self.version.dialect.layout.reads_in_order
                or self.version.dialect.family == "go"
                and "&" in user.text
            )
        if declaration.kind == "type":
            return (
                user.kind == "statement"
                and self.version.dialect.layout.files_are_scopes
                and not user.text.startswith("if")
            )
        return (
            any(declaration in self._meant_by(Mention(x, False), user) for x in declaration.names)
            or user.path != declaration.path
        )

    def _meant_by(self, mention: Mention, user: Declaration) -> list[Declaration]:
        version, layout = self.version, self.version.dialect.layout
        found = version.named.get(mention.name, [])
        if mention.is_member:
            found = [x for x in found if not self._is_out_of_sight(x, user, mention.name)]
            return [*self._resolved(mention, user, found), *self._setters(mention.name, user)]
        if not layout.members_are_bare:
            # A class's body sees its members.
            found = [
                x
                for x in found
                if not x.owner or (x.parent is user.parent and layout.files_are_scopes)
            ]
        near = [x for x in found if x.path == user.path]
        is_open = any("*" in x.tokens for x in version.ambient.get(user.path, ()))
        if layout.files_are_scopes and not is_open and (near or version.dialect.family == "python"):
            found = near
        else:
            found = [
                x for x in found if x in near or not self._is_out_of_sight(x, user, mention.name)
            ]
        if layout.members_are_bare:
            return [*found, *self._setters(mention.name, user)]
        return found or self.writers.get(mention.name, [])

    def _setters(self, name: str, user: Declaration) -> Iterator[Declaration]:
        """Of a field: what assigns it on loading, and its own class's constructors that do."""
        yield from self.writers.get(name, ())
        for each in (
            x for owner in self._lineage(user.owner) for x in self.version.owned.get(owner, ())
        ):
            if self.is_constructor(each) and name in self.version.form(each).assigns:
                yield each

    def _is_out_of_sight(self, declaration: Declaration, user: Declaration, name: str) -> bool:
        """Another file's imports matter only to code that may import from that file."""
        if declaration.path == user.path or (
            declaration.kind != "import" and name not in _WHOLE_MODULE
        ):
            return False
        if self.version.dialect.family in ("go", "java"):
            return True
        stem = _stem(declaration.path)
        if name in _WHOLE_MODULE and user.tokens:
            return stem not in _NAME.findall(user.text) and not user.text.endswith(('."', '/"'))
        is_package = PurePosixPath(declaration.path).stem in _PACKAGE_FILES
        return not is_package and stem not in self._modules_named_in(user.path)

    def _modules_named_in(self, path: str) -> frozenset[str]:
        if path not in self._modules:
            version = self.version
            imports = [
                x
                for x in version.files[path]
                if x.tokens or "import" in x.text or "require" in x.text
            ]
            imports += [x for found in version.ambient.values() for x in found if "*" in x.tokens]
            words = {word for x in imports for word in _NAME.findall(x.text)}
            self._modules[path] = frozenset(words | set(PurePosixPath(path).parent.parts))
        return self._modules[path]

    def _resolved(
        self, mention: Mention, user: Declaration, found: list[Declaration]
    ) -> Iterable[Declaration]:
        """Narrows the namesakes of a method to those of the type that the graph called it on."""
        site = self.version.sources.callees.get(Site(user.path, mention.line, mention.name))
        if not site or self.overridden is None or mention.name in self.overridden:
            return found
        line = self.version.sources.texts[user.path].split("\n", mention.line)[mention.line - 1]
        callees = [
            x
            for x in found
            if x.path == site.path
            and x.kind == "function"
            and x.nodes[-1].start_point[0] < site.line <= x.nodes[-1].end_point[0] + 1
        ]
        if not callees or _NAME.findall(line).count(mention.name) > 1:
            return found
        related = self._lineage(callees[0].owner) | {""}
        return [
            x
            for x in found
            if x.owner in related and (x.owner or x.kind == "import" or x.path == site.path)
        ]

    def _lineage(self, type_name: str) -> set[str]:
        if type_name not in self._lineages:
            names, waiting = {type_name}, [type_name]
            while waiting:
                bases = self._bases(waiting.pop()) - names
                names |= bases
                waiting += bases
            self._lineages[type_name] = names
        return self._lineages[type_name]

    def _bases(self, type_name: str) -> set[str]:
        """With whatever else its head names."""
        heads = (x for x in self.version.named.get(type_name, ()) if x.kind == "type" and x.is_head)
        return {x.name for head in heads for x in self.version.form(head).mentions}

    def _has_outside_base(self, type_name: str) -> bool:
        """Code that we cannot see may call any method of such a type."""
        if self.version.dialect.flow.has_tails:
            return False
        return any(
            name[:1].isupper()
            and len(name) > 1
            and name not in _PLAIN_BASES
            and not any(x.kind in ("type", "value") for x in self.version.named.get(name, ()))
            or name in ("dict", "list")
            for name in self._lineage(type_name)
        )


def _stem(path: str) -> str:
    """The last word by which a module is imported."""
    file = PurePosixPath(path)
    stem = file.parent.name if file.stem in _PACKAGE_FILES else file.stem
    return str((_NAME.findall(stem) or [""])[-1])


def _is_literal(form: Form, declaration: Declaration) -> bool:
    return not form.calls and bool(
        re.search(r"=\s*(-?[\d.]\w*|\"[^\"]*\"|'[^']*');?$", declaration.text)
    )
