"""The declarations that a piece of code may depend on directly. In doubt, it depends."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from warehouse.verify.normal.declarations import Declaration
from warehouse.verify.normal.forms import Form, Mention
from warehouse.verify.normal.loading import Loading
from warehouse.verify.normal.versions import Version
from warehouse.verify.sources import Site

_NAME = re.compile(r"[\w$]+")
_IMPORTS = re.compile("import|require")
_PACKAGE_FILES = {"__init__", "index", "mod", "lib", "main"}
_WHOLE_MODULE = {"default", "exports"}
_PLAIN_BASES = re.compile(r"Generic|Protocol|ABC|Serializable|Cloneable|Exception|Error")
_EVALUATES = {"eval", "exec", "globals"}


@dataclass
class Lookup:
    version: Version
    overridden: frozenset[str] | None  # In either version.
    _uses: dict[Declaration, list[Declaration]] = field(default_factory=dict)
    _lineages: dict[str, set[str]] = field(default_factory=dict)
    _modules: dict[str, frozenset[str]] = field(default_factory=dict)

    @cached_property
    def loading(self) -> Loading:
        return Loading(self.version)

    def used_by(self, user: Declaration) -> list[Declaration]:
        if user not in self._uses:
            self._uses[user] = self.used_in(self.version.form(user), user)
        return self._uses[user]

    def used_in(self, form: Form, user: Declaration) -> list[Declaration]:
        mentions = sorted(form.mentions)
        if "require" in form.words:
            mentions += [Mention(name, is_member=True) for name in sorted(_WHOLE_MODULE)]
        found = [x for each in mentions for x in self._meant_by(each, user)]
        if any(x.name in _EVALUATES and not x.is_member for x in mentions):
            found += self.version.files[user.path]
        if "##" in user.text and user.text.startswith("#"):  # It pastes names together.
            found += self.version.all()
        return list(dict.fromkeys(found))

    def dispatched_by(self, form: Form, user: Declaration) -> list[Declaration]:
        """The methods of its class, if it looks them up or calls a base that may."""
        version = self.version
        is_inherited = any(x not in version.named for x in form.own_calls)
        is_dispatched = is_inherited and self._has_outside_base(user.owner)
        reflects = version.dialect.layout.dispatch.search(user.text)
        return version.owned.get(user.owner, []) if reflects or is_dispatched else []

    def governing(self, declaration: Declaration) -> Iterator[Declaration]:
        """What decides its meaning, or may replace it, without being named."""
        version, layout = self.version, self.version.dialect.layout
        yield from version.ambient.get(declaration.path, ())
        is_import = declaration.kind in ("import", "ambient")
        if is_import and (layout.files_are_scopes or layout.reads_in_order):
            named = set(_NAME.findall(declaration.text))
            yield from (
                x for path, found in version.ambient.items() if _stem(path) in named for x in found
            )
        for name in declaration.names:
            yield from self.loading.writers_of(name, declaration)
            for each in version.named[name]:
                is_near = each.path == declaration.path or layout.reads_in_order
                is_overload = layout.overloads and each.kind == declaration.kind
                if is_near and each.owner == declaration.owner and not is_overload:
                    yield each

    def parts_of(self, type_name: str, is_built: bool) -> Iterator[Declaration]:
        """What makes its values what they are: constructors and fields, or at least its layout."""
        layout = self.version.dialect.layout
        for each in self.version.owned.get(type_name, ()):
            if self.is_constructor(each) and is_built:
                yield each
            elif each.kind in ("value", "statement"):
                is_listed = not each.names or each.nodes[-1].type == "enum_constant"
                if is_built or is_listed or layout.reads_in_order or self.is_implicit(each):
                    yield each

    def hooks_of(self, type_name: str, is_built: bool) -> Iterator[Declaration]:
        """The methods that may run wherever one of its values goes."""
        is_called_back = is_built and self._has_outside_base(type_name)
        for each in self.version.owned.get(type_name, ()):
            if self.is_implicit(each) or (is_called_back and each.kind == "function"):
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

    def _meant_by(self, mention: Mention, user: Declaration) -> list[Declaration]:
        version, layout = self.version, self.version.dialect.layout
        found = version.named.get(mention.name, [])
        if mention.is_member:
            return self._members(mention, user, found)
        if not layout.members_are_bare:
            # A class's body sees its members.
            found = [
                x
                for x in found
                if not x.owner or (x.parent is user.parent and layout.files_are_scopes)
            ]
        near = [x for x in found if x.path == user.path]
        is_open = any("*" in x.tokens for x in version.ambient.get(user.path, ()))
        if layout.files_are_scopes and not is_open and (near or not layout.has_globals):
            found = near
        else:
            found = [
                x for x in found if x in near or not self._is_out_of_sight(x, user, mention.name)
            ]
        if layout.members_are_bare:
            return [*found, *self._setters(mention.name, user)]
        return found or self.loading.writers_of(mention.name)

    def _members(
        self, mention: Mention, user: Declaration, found: list[Declaration]
    ) -> list[Declaration]:
        layout, name = self.version.dialect.layout, mention.name
        if user.owner and layout.constructors.fullmatch(name):  # As `super().__init__`.
            return self.version.named.get(user.owner, [])
        found = [x for x in found if not self._is_out_of_sight(x, user, name)]
        if mention.is_own and user.owner and layout.files_are_scopes and user.parent:
            kin = self._kin.get(user.owner, set()) | ({""} if layout.has_globals else set())
            found = [x for x in found if x.owner in kin or x.owner == user.owner]
        return [*self._resolved(mention, user, found), *self._setters(name, user)]

    @cached_property
    def _kin(self) -> dict[str, set[str]]:
        """By class, all that one object may be an instance of along with it."""
        kin: dict[str, set[str]] = defaultdict(set)
        for name in {x for each in self.version.all() if each.kind == "type" for x in each.names}:
            for base in (lineage := self.lineage(name)):
                kin[base] |= lineage
        return kin

    def _setters(self, name: str, user: Declaration) -> Iterator[Declaration]:
        """Of a field: what assigns it on loading, and its own class's constructors that do."""
        yield from self.loading.writers_of(name)
        for each in (
            x for owner in self.lineage(user.owner) for x in self.version.owned.get(owner, ())
        ):
            if self.is_constructor(each) and name in self.version.form(each).assigns:
                yield each

    def _is_out_of_sight(self, declaration: Declaration, user: Declaration, name: str) -> bool:
        """Another file's imports matter only to code that may import from that file."""
        layout = self.version.dialect.layout
        is_own = declaration.kind == "import" or name in _WHOLE_MODULE
        if declaration.path == user.path or not is_own:
            return False
        if not layout.exports_imports:
            return True
        stem = _stem(declaration.path)
        if name in _WHOLE_MODULE and user.tokens:
            return stem not in _NAME.findall(user.text) and not user.text.endswith(('."', '/"'))
        is_package = PurePosixPath(declaration.path).stem in _PACKAGE_FILES
        is_named = stem in self._modules_named_in(user.path) or f".{stem}." in user.text
        return not is_package and not is_named

    def _modules_named_in(self, path: str) -> frozenset[str]:
        if path not in self._modules:
            version = self.version
            imports = [x for x in version.files[path] if _IMPORTS.search(x.text) or x.tokens]
            imports += [x for found in version.ambient.values() for x in found if "*" in x.tokens]
            words = {word for x in imports for word in _NAME.findall(x.text)}
            self._modules[path] = frozenset(words | set(PurePosixPath(path).parent.parts))
        return self._modules[path]

    def _resolved(
        self, mention: Mention, user: Declaration, found: list[Declaration]
    ) -> Iterable[Declaration]:
        """Narrows the namesakes of a method to those of the type that the graph called it on."""
        site = mention.is_called and self.version.sources.callees.get(
            Site(user.path, mention.line, mention.name)
        )
        if not site or self.overridden is None or mention.name in self.overridden:
            return found
        callees = [
            x
            for x in found
            if x.path == site.path
            and x.kind == "function"
            and x.nodes[-1].start_point[0] < site.line <= x.nodes[-1].end_point[0] + 1
        ]
        if not callees:
            return found
        related = self.lineage(callees[0].owner) | {""}
        return [
            x
            for x in found
            if x.owner in related and (x.owner or x.kind == "import" or x.path == site.path)
        ]

    def lineage(self, type_name: str) -> set[str]:
        if type_name not in self._lineages:
            names, waiting = {type_name}, [type_name]
            while waiting:
                bases = self._bases(waiting.pop()) - names
                names |= bases
                waiting += bases
            self._lineages[type_name] = names
        return self._lineages[type_name]

    def _bases(self, type_name: str) -> set[str]:
        """With whatever else its head names, and what it is an alias of or made by."""
        version, bases = self.version, set()
        is_dynamic = version.dialect.layout.files_are_scopes
        for each in version.named.get(type_name, ()):
            if each.kind == "import" and "as" in each.tokens:
                bases.add(each.tokens[each.tokens.index("as") - 1])
            elif each.kind == "import" and "default" in version.form(each).words:
                bases |= {x.names[0] for x in version.named.get("default", ())}
            elif each.is_head or (is_dynamic and each.kind != "import" and not each.owner):
                bases |= {x.name for x in version.form(each).mentions}
        return bases

    def _has_outside_base(self, type_name: str) -> bool:
        """Code that we cannot see may call any method of such a type."""
        return any(
            re.fullmatch(r"(?![TKV]$)[A-Z]\w*|dict|list", name)
            and not _PLAIN_BASES.fullmatch(name)
            and not any(x.kind in ("type", "value") for x in self.version.named.get(name, ()))
            for name in self.lineage(type_name)
        )


def _stem(path: str) -> str:
    """The last word by which a module is imported."""
    file = PurePosixPath(path)
    stem = file.parent.name if file.stem in _PACKAGE_FILES else file.stem
    return str((_NAME.findall(stem) or [""])[-1])
