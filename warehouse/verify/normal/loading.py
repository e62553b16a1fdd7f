"""What code does to the declarations around it as its file is loaded."""

import re
from collections import defaultdict
from collections.abc import Iterator

from warehouse.verify.normal.declarations import Declaration
from warehouse.verify.normal.forms import Form
from warehouse.verify.normal.versions import Version

_LITERAL = re.compile(r"""=\s*(-?[\d.]\w*|"[^"]*"|'[^']*');?$""")


class Loading:
    def __init__(self, version: Version) -> None:
        self.version, self.layout = version, version.dialect.layout
        self._writers: dict[str, list[Declaration]] = defaultdict(list)
        self._handlers: dict[str, list[Declaration]] = defaultdict(list)
        for each in filter(self.runs, version.all()):
            forms = list(self._run_by(each))
            for name in {x for form in forms for x in form.assigns}:
                self._writers[name].append(each)
            for name in {x.name for form in forms for x in form.mentions if not x.is_member}:
                self._handlers[name].append(each)

    def runs(self, declaration: Declaration) -> bool:
        if not self.layout.runs_on_loading or declaration.tokens:
            return False
        if declaration.kind in ("function", "type"):
            is_decorated = self.layout.loaded.match(declaration.text) or len(declaration.nodes) > 1
            return not declaration.owner and bool(is_decorated)
        return declaration.kind in ("value", "statement")

    def writers_of(self, name: str, declaration: Declaration | None = None) -> list[Declaration]:
        """What may assign the name, but for other declarations of it."""
        return [
            each
            for each in self._writers.get(name, ())
            if not (each.kind == "value" and name in each.names)
            and not (declaration and self._has_its_own(each, name, declaration))
        ]

    def handlers_of(self, declaration: Declaration) -> Iterator[Declaration]:
        """What may alter a value or a class in place, as by calling a method of it."""
        for name in declaration.names if declaration.kind in ("value", "type") else ():
            for each in self._handlers.get(name, ()):
                if self._can_alter(each, declaration) and not self._has_its_own(
                    each, name, declaration
                ):
                    yield each

    def _can_alter(self, user: Declaration, declaration: Declaration) -> bool:
        if declaration.kind == "type":
            is_statement = user.kind == "statement" and not user.text.startswith("if")
            return is_statement and self.layout.files_are_scopes
        if self.version.form(declaration).calls or not _LITERAL.search(declaration.text):
            return True
        # A number can be altered only through a reference.
        return self.layout.reads_in_order or (not self.layout.files_are_scopes and "&" in user.text)

    def _has_its_own(self, user: Declaration, name: str, declaration: Declaration) -> bool:
        if not self.layout.files_are_scopes or user.path == declaration.path or declaration.owner:
            return False
        namesakes = (x for x in self.version.named[name] if x.path == user.path and not x.owner)
        is_qualified = f".{name}" in user.text
        return not is_qualified and any(x.kind in ("function", "type") for x in namesakes)

    def _run_by(self, statement: Declaration) -> Iterator[Form]:
        """Its own form, then those of the functions of its file that it may call by name."""
        version, nodes = self.version, statement.nodes[-1].named_children
        decorators = [x for x in nodes if x.type == "decorator"]
        normaliser = version.normaliser(statement.path)
        seen, waiting = (
            {statement},
            [normaliser.form(decorators) if decorators else version.form(statement)],
        )
        while waiting:
            yield (form := waiting.pop())
            names = form.own_calls | {x.name for x in form.mentions if not x.is_member}
            for each in (x for name in names if form.calls for x in version.named.get(name, ())):
                is_near = each.path == statement.path and each.owner in ("", statement.owner)
                if each.kind == "function" and is_near and each not in seen:
                    seen.add(each)
                    waiting.append(version.form(each))
