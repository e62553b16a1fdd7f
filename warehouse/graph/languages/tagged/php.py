"""PHP: names are qualified by namespace, whichever file an autoloader finds them in."""

import json
import posixpath
from collections.abc import Iterator

from warehouse.graph.facts import Definition
from warehouse.graph.languages.tagged import names
from warehouse.graph.languages.tagged.definitions import QueryLowering
from warehouse.graph.languages.tagged.lookups import file_module
from warehouse.graph.languages.tagged.rules import ScopedRules
from warehouse.graph.languages.tagged.scopes import Dialect
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import File, Project
from warehouse.graph.linking.values import ANY, Value


class PhpLowering(QueryLowering):
    dialect = Dialect(("php.scm",), constructor="__construct", absolute_imports=True)


class PhpRules(ScopedRules):
    lowering = PhpLowering
    family = "php"
    constructor = "__construct"
    callable_fields = False
    test_annotations = frozenset({"Test"})

    def is_test(self, path: str, definition: Definition) -> bool:
        is_named = definition.name.startswith("test") or "@test" in definition.doc.split()
        is_collected = path.endswith("Test.php") and definition.kind == "method"
        return (is_collected and is_named) or super().is_test(path, definition)

    def published_names(self, project: Project) -> Iterator[str]:
        for path in project.named("composer.json"):
            try:
                prefixes = list(json.loads(project.text(path) or "")["autoload"]["psr-4"].keys())
            except (ValueError, LookupError, TypeError, AttributeError):
                continue
            yield from (".".join(filter(None, names.segments(x))) for x in prefixes if x)

    def find_module(self, linker: Linker, importer: File, specifier: str) -> Value:
        if specifier.startswith("./"):
            return file_module(linker, posixpath.dirname(importer.path), specifier) or ANY
        return super().find_module(linker, importer, specifier)


RULES = PhpRules()
