"""C++, and headers of either language: C with classes, namespaces and overloads."""

from dataclasses import replace

from warehouse.graph.languages.tagged.c import CLowering, CRules
from warehouse.graph.languages.tagged.definitions import QueryLowering


class CppLowering(QueryLowering):
    dialect = replace(
        CLowering.dialect,
        queries=("cpp.scm", "c.scm"),
        members_in_scope=True,
        nested_functions_capture=True,
        nested_namespaces=True,
    )


class CppRules(CRules):
    lowering = CppLowering
    overloads = True


RULES = CppRules()
