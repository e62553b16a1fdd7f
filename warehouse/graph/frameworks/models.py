"""Python's data models: Django, SQLAlchemy and Pydantic."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from warehouse.graph import expressions as e
from warehouse.graph.facts import Definition
from warehouse.graph.frameworks.code import (
    Api,
    Code,
    classes_in,
    id_of,
    lineage_of,
    outside_name,
    symbol_of,
)
from warehouse.graph.frameworks.scan import Scan
from warehouse.graph.linking.linker import Linker
from warehouse.graph.linking.project import Symbol
from warehouse.graph.linking.values import Atom, External, Object, Value

_BASES = {
    "django": Api("django", "Model AbstractUser AbstractBaseUser"),
    "sqlalchemy": Api(
        "sqlalchemy flask_sqlalchemy sqlmodel",
        "DeclarativeBase DeclarativeBaseNoMeta declarative_base generate_base Model SQLModel",
    ),
    "pydantic": Api("pydantic pydantic_settings", "BaseModel BaseSettings RootModel"),
}
_SQLMODEL = Api("sqlmodel", "SQLModel")
_COLUMN = Api("sqlalchemy flask_sqlalchemy", "Column mapped_column relationship")
_RELATIONS = Api("django", "ForeignKey OneToOneField ManyToManyField")
_FIELD = Api("django", "Field")
NAMES = _COLUMN.names
_ANNOTATION = re.compile(r"\w+\s*:\s*((?:[^=\[]|\[.*\]|\[.*$)+)")


def find_models(scan: Scan) -> None:
    definitions = scan.file.facts.definitions
    models = [
        (each, found) for each in definitions if each.bases and (found := _framework(scan, each))
    ]
    fields = _fields_by_class(scan) if models else {}
    for model, framework in models:
        _add_model(scan, framework, model, fields.get(model.key, []))
    # A mixin's columns count too, though it is no model.
    for reference, call in scan.calls(_COLUMN.names):
        field = scan.definition(reference.owner)
        if field and field.kind == "field" and call.callee.is_a(_COLUMN):
            _add_field(scan, field, *_column(scan, field, call))


def _framework(scan: Scan, definition: Definition) -> str | None:
    for base in definition.bases:
        value = scan.code(base).value()
        if found := scan.linker.memo.get(("model", value), None, _framework_of, scan.linker, value):
            return found
    return None


def _framework_of(linker: Linker, value: Value) -> str | None:
    return next((name for name, api in _BASES.items() if api.derived_from(linker, value)), None)


def _fields_by_class(scan: Scan) -> dict[str, list[Definition]]:
    found: dict[str, list[Definition]] = {}
    for each in scan.file.facts.definitions:
        if "class attribute" in each.flags:
            found.setdefault(each.parent, []).append(each)
    return found


def _add_model(scan: Scan, framework: str, model: Definition, fields: list[Definition]) -> None:
    lineage = scan.code(e.Defined(model.key)).lineage()
    classes = list(classes_in(lineage))
    is_annotated = framework == "pydantic" or (
        framework == "sqlalchemy" and _SQLMODEL.among(scan.linker, lineage)
    )
    if framework == "django":
        table = _django_table(scan, classes)
    else:
        table = _declared_table(scan, model, lineage) if framework == "sqlalchemy" else None
    ids = "\n".join(map(id_of, classes))
    scan.add_row("models", model.line, framework, model.name, model.key, table, ids)
    for field in fields:
        if framework == "django":
            _add_django_field(scan, field)
        elif is_annotated and (written := _annotation(field)) and _is_data(field, written):
            _add_field(scan, field, written, _model_in(scan, scan.code(field.value).value()))


def _add_field(scan: Scan, field: Definition, type_: str | None, target: str | None) -> None:
    scan.add_row("model_fields", field.line, field.parent, field.name, type_, target)


def _is_data(field: Definition, annotation: str) -> bool:
    is_setting = field.name.startswith("_") or field.name == "model_config"
    return not is_setting and "ClassVar" not in annotation


def _annotation(field: Definition) -> str | None:
    found = _ANNOTATION.match(field.signature)
    return found[1].strip() if found else None


def _model_in(scan: Scan, value: Value) -> str | None:
    """The first model in a type such as `list[Item] | None`."""
    for instance in _instances(value):
        if instance.symbol.file.path and _framework_of(scan.linker, (instance,)):
            return id_of(instance.symbol)
    return None


def _instances(value: Value) -> Iterator[Object]:
    for atom in value:
        if type(atom) is Object:
            yield atom
            yield from (each for argument in atom.arguments for each in _instances(argument))


def _add_django_field(scan: Scan, field: Definition) -> None:
    call = scan.code(field.value)
    if type(call.expr) is not e.Call:
        return
    made = scan.linker.resolve(scan.file, call.expr.callee)
    kind = scan.linker.memo.get(("field", made), None, _field_kind, scan.linker, made)
    if kind:
        type_, is_relation = kind
        to = call.argument(0, "to") if is_relation else None
        _add_field(scan, field, type_, _related_model(scan, field, to) if to else None)


def _field_kind(linker: Linker, made: Value) -> tuple[str, bool] | None:
    """The name of a Django field's class, and whether it is a relation."""
    if len(classes := linker.force(made)) != 1:
        return None
    lineage = lineage_of(linker, classes[0])
    is_relation = _RELATIONS.among(linker, lineage) is not None
    # Outside classes show no ancestry, but by convention their names say it.
    outside = [outside_name(each) for each in lineage if type(each) is External]
    if is_relation or _FIELD.among(linker, lineage) or any(x.endswith("Field") for x in outside):
        own = symbol_of(classes[0])
        return own.definition.name if own else outside[0], is_relation
    return None


def _related_model(scan: Scan, field: Definition, to: Code) -> str | None:
    """A class, or a name such as "self", "Author" or "library.Author"."""
    text = to.text()
    if text is None:
        candidates = [to]
    elif text == "self":
        candidates = [to.at(e.Defined(field.parent))]
    else:
        app, _, name = text.rpartition(".")
        candidates = list(_in_app(scan, app or _app_label(scan.file.path), name))
        if not app:
            candidates.insert(0, to.at(e.Name(name)))
    symbols = filter(None, (each.symbol() for each in candidates))
    return next((id_of(each) for each in symbols if each.definition.kind == "class"), None)


def _in_app(scan: Scan, app: str, name: str) -> Iterator[Code]:
    project = scan.linker.project
    for folder in project.named(f"{app}/"):
        if file := project.file(f"{folder}models.py") or project.file(
            f"{folder}models/__init__.py"
        ):
            yield Code(scan.linker, file, e.Name(name))


def _django_table(scan: Scan, classes: list[Symbol]) -> str | None:
    for model in classes:
        if _option(scan, model, "abstract"):
            if model is classes[0]:
                return None
        elif not _option(scan, model, "proxy"):
            table, app = (_option(scan, model, name) for name in ("db_table", "app_label"))
            label = (app and app.text()) or _app_label(model.file.path)
            return table.text() if table else f"{label}_{model.definition.name.lower()}"
    return None


def _option(scan: Scan, model: Symbol, name: str) -> Code | None:
    """What the class's own `Meta` sets, unless to False."""
    found = scan.linker.bound(model.file, f"{model.definition.key}.Meta.{name}")
    option = symbol_of(found[0]) if found else None
    if not option or (model.file is scan.file and option.definition.signature.endswith("False")):
        return None
    return Code(scan.linker, option.file, option.definition.value)


def _app_label(path: str) -> str:
    package, is_split, _ = path.rpartition("/models/")
    return posixpath.basename(package if is_split else posixpath.dirname(path))


def _declared_table(scan: Scan, model: Definition, lineage: Sequence[Atom]) -> str | None:
    if name := scan.code(e.Member(e.Defined(model.key), "__tablename__")).text():
        return name
    if _SQLMODEL.among(scan.linker, lineage):
        return model.name.lower() if "table=True" in model.signature else None
    is_named_for_it = any(type(x) is External and x.module == "flask_sqlalchemy" for x in lineage)
    if is_named_for_it and scan.file.binding(f"{model.key}.__abstract__") is None:
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", model.name).lower()
    return None


def _column(scan: Scan, field: Definition, call: Code) -> tuple[str | None, str | None]:
    """Its type and its target."""
    written = _annotation(field)
    written = written and re.sub(r"^[\w.]*Mapped\[(.*)\]$", r"\1", written)
    if call.named().name != "relationship":
        given = (each.named().name for each in call.arguments if each.text() is None)
        return written or next(given, None), None
    to = call.argument(0, "argument")
    name = to.text() if to else None
    model = scan.code(e.Name(name)) if name else to
    value = model.at(e.Instance(model.expr)).value() if model else scan.code(field.value).value()
    return written or "relationship", _model_in(scan, value)
