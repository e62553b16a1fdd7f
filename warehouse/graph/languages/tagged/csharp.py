"""C#: namespaces nest, and partial classes span files."""

from warehouse.graph.languages.tagged.definitions import QueryLowering
from warehouse.graph.languages.tagged.rules import ScopedRules
from warehouse.graph.languages.tagged.scopes import Dialect

_TEST_ATTRIBUTES = ("Fact", "Theory", "Test", "TestCase", "TestCaseSource", "TestMethod")


class CSharpLowering(QueryLowering):
    dialect = Dialect(
        ("csharp.scm",),
        members_in_scope=True,
        nested_functions_capture=True,
        nested_namespaces=True,
        absolute_imports=True,
    )


class CSharpRules(ScopedRules):
    lowering = CSharpLowering
    family = "csharp"
    overloads = True
    test_annotations = frozenset({*_TEST_ATTRIBUTES, "DataTestMethod"})


RULES = CSharpRules()
