"""What a rules file may say."""

from typing import Annotated

import msgspec

RULES_FILE = ".lorehouse/rules.toml"

Text = Annotated[str, msgspec.Meta(pattern=r"\S")]
Some = Annotated[tuple[Text, ...], msgspec.Meta(min_length=1)]


class Rule(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="kind"):
    name: Text
    reason: Text
    source: Text  # What backs it: PATH, PATH#HEADING, SOURCE:PATH, memory:ID or a link.
    exceptions: tuple[Text, ...] = msgspec.field(default=(), name="except")
    tests: bool = False  # Whether it binds test files too.

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    def statement(self) -> str:
        """The rule in a sentence."""
        but = f", except {_listed(self.exceptions)}" if self.exceptions else ""
        return self._demand() + but

    def _demand(self) -> str:
        raise NotImplementedError


class RouteGuard(Rule, frozen=True, kw_only=True, tag="route-guard"):
    guard: Text
    routes: Some = ("*",)
    methods: tuple[Text, ...] = ()

    def _demand(self) -> str:
        methods = "/".join(self.methods).upper()
        matching = f"matching {_listed(self.routes)}" * (self.routes != ("*",))
        return " ".join(f"every {methods} route {matching} passes through {self.guard}".split())


class NeverImports(Rule, frozen=True, kw_only=True, tag="never-imports"):
    code: Some
    targets: tuple[Text, ...] = ()
    packages: tuple[Text, ...] = ()

    def __post_init__(self) -> None:
        if not self.targets and not self.packages:
            raise ValueError("give `targets`, `packages` or both")

    def _demand(self) -> str:
        return f"{_listed(self.code)} never imports {_listed(self.targets + self.packages)}"


class NeverCalls(NeverImports, frozen=True, kw_only=True, tag="never-calls"):
    def _demand(self) -> str:
        return f"{_listed(self.code)} never calls {_listed(self.targets + self.packages)}"


class OnlyCallers(Rule, frozen=True, kw_only=True, tag="only-callers"):
    code: Some
    symbol: Text

    def _demand(self) -> str:
        return f"only {_listed(self.code)} may call {self.symbol}"


class MustCall(Rule, frozen=True, kw_only=True, tag="must-call"):
    code: Some
    symbol: Text

    def _demand(self) -> str:
        return f"every function in {_listed(self.code)} calls {self.symbol}"


class MustHaveDecorator(MustCall, frozen=True, kw_only=True, tag="must-have-decorator"):
    def _demand(self) -> str:
        return f"every function in {_listed(self.code)} has the decorator {self.symbol}"


class Environment(Rule, frozen=True, kw_only=True, tag="environment"):
    code: Some
    variables: Some = ("*",)

    def _demand(self) -> str:
        which = f" {_listed(self.variables)}" * (self.variables != ("*",))
        return f"environment variables{which} are read only in {_listed(self.code)}"


class MustBeTested(Rule, frozen=True, kw_only=True, tag="tested"):
    code: Some

    def _demand(self) -> str:
        return f"a test reaches every function in {_listed(self.code)}"


KINDS: dict[str, type[Rule]] = {
    str(each.__struct_config__.tag): each
    for each in (
        *(RouteGuard, NeverImports, NeverCalls, OnlyCallers),
        *(MustCall, MustHaveDecorator, Environment, MustBeTested),
    )
}


def _listed(texts: tuple[str, ...]) -> str:
    return ", ".join(texts)
