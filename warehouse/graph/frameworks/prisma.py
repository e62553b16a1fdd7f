"""The models of a Prisma schema."""

from warehouse.graph import expressions as e
from warehouse.graph.frameworks.code import classes_in, id_of
from warehouse.graph.frameworks.scan import Scan
from warehouse.graph.languages.prisma.rules import TABLE


def find_models(scan: Scan) -> None:
    for each in scan.file.facts.definitions:
        if each.kind == "class":
            mapped = scan.file.binding(f"{each.key}.{TABLE}")
            table = mapped.value if type(mapped) is e.Text else each.name
            lineage = f"{scan.file.path}#{each.key}"
            scan.add_row("models", each.line, "prisma", each.name, each.key, table, lineage)
        elif each.kind == "field":
            named = classes_in(scan.code(each.value).lineage())
            target = next((id_of(x) for x in named if x.definition.kind == "class"), None)
            written = "".join(each.signature.split()[1:2])
            scan.add_row("model_fields", each.line, each.parent, each.name, written, target)
