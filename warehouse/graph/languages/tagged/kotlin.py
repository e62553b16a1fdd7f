"""Kotlin: a file declares its package, and imports name things from the root."""

from warehouse.graph.languages.tagged.definitions import QueryLowering
from warehouse.graph.languages.tagged.rules import ScopedRules
from warehouse.graph.languages.tagged.scopes import Dialect
from warehouse.graph.linking.calls import Arguments
from warehouse.graph.linking.values import Function


class KotlinLowering(QueryLowering):
    dialect = Dialect(
        ("kotlin.scm",), members_in_scope=True, nested_functions_capture=True, absolute_imports=True
    )


class KotlinRules(ScopedRules):
    lowering = KotlinLowering
    family = "kotlin"
    overloads = True
    test_annotations = frozenset({"Test", "ParameterizedTest", "RepeatedTest", "TestFactory"})

    def fits(self, function: Function, arguments: Arguments) -> bool:
        """A primary constructor has no definition, so it may be the one that a call means."""
        definition, file = function.symbol.definition, function.symbol.file
        owner = file.symbol(definition.parent) if definition.kind == "constructor" else None
        has_rival = owner is not None and "primary" in owner.definition.flags
        return not has_rival and super().fits(function, arguments)


RULES = KotlinRules()
