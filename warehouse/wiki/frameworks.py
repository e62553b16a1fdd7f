"""Routes, data models and environment variables, as pages and as parts of other pages."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from warehouse.store.snapshot import literals
from warehouse.text.wording import counted
from warehouse.wiki.model import Cited, Diagram, DiagramEdge, DiagramNode, Statement, WikiSection
from warehouse.wiki.saying import Part, code, section, series, verified
from warehouse.wiki.survey import Survey

_MOST_FILES = 40
_MOST_IN_A_FILE = 40
_MOST_FIELDS = 12
_MOST_RELATIONS = 24


class Route(NamedTuple):
    path: str
    line: int
    methods: str
    pattern: str
    handler: str | None
    handler_id: str | None
    guards: list[str]
    is_example: bool


class Model(NamedTuple):
    path: str
    line: int
    name: str
    id: str
    framework: str
    table: str | None
    is_example: bool
    fields: list[tuple[str, str | None]]  # Each with the id of the model that it refers to.


class Variable(NamedTuple):
    name: str
    path: str
    line: int


def routes_in(survey: Survey) -> list[Route]:
    rows = survey.graph.snapshot.rows(
        f"""select path, line, string_agg(distinct method, '|' order by method), pattern, handler,
                   handler_id, guards, role = 'example'
            from routes join {_ours(survey)} using (repo, path)
            where not contains(pattern, '{{}}')
               or handler is not null and regexp_matches(pattern, '\\w')
            group by all order by 8, path, pattern, line, 3, 5, 6, 7"""
    )
    groups = defaultdict(list)
    for route in map(Route._make, rows):
        view = (route.handler or "").rpartition(".")[0] or route.handler
        groups[route.path, route.line, route.pattern, view, *route.guards].append(route)
    return [_as_one(each) for each in groups.values()]


def _as_one(routes: list[Route]) -> Route:
    """A class with a handler for each method is told once."""
    if len(routes) == 1:
        return routes[0]
    methods = "|".join(dict.fromkeys(each.methods for each in routes))
    view = (routes[0].handler or "").rpartition(".")[0] or routes[0].handler
    return routes[0]._replace(methods=methods, handler=view, handler_id=None)


def models_in(survey: Survey) -> list[Model]:
    snapshot = survey.graph.snapshot
    fields = defaultdict(list)
    for model, name, target in snapshot.rows(
        f"""select model_id, name, target_id from model_fields
            where repo = {literals([survey.repo])} order by path, line, name, model_id"""
    ):
        fields[model].append((name, target))
    rows = snapshot.rows(
        f"""select path, line, name, symbol_id, framework, table_name, role = 'example'
            from models join {_ours(survey)} using (repo, path)
            order by 7, bool_and(table_name is null) over (partition by path), path, line, name"""
    )
    return [Model._make((*row, fields[row[3]])) for row in rows]


def variables_in(survey: Survey) -> list[Variable]:
    rows = survey.rows("name, path, min(line)", "stored_env_vars", "group by all order by all")
    return [Variable(*row) for row in rows if row[1] in survey.home and "{}" not in row[0]]


def _ours(survey: Survey) -> str:
    return f"""(select source as repo, path, role from stored_files
                where {survey.scope} and role in ('source', 'example', 'config'))"""


def route_statement(repo: str, route: Route) -> Statement:
    parts: list[Part] = [code(f"{route.methods} {route.pattern}")]
    if route.handler:
        parts += [" runs ", code(route.handler, symbol=route.handler_id)]
    if route.guards:
        parts += [", behind ", series([*map(code, route.guards)], 4)]
    return verified(Cited(repo, route.path, route.line), *parts, ".")


def model_statement(repo: str, model: Model) -> Statement:
    parts: list[Part] = [code(model.name, symbol=model.id)]
    parts += [" (table ", code(model.table), ")"] if model.table else [f" ({model.framework})"]
    if model.fields:
        parts += [" has ", series([code(name) for name, _ in model.fields], _MOST_FIELDS)]
    return verified(Cited(repo, model.path, model.line), *parts, ".")


def variable_statements(repo: str, variables: Sequence[Variable]) -> list[Statement]:
    """Those that most files read come first."""
    reads = defaultdict(list)
    for each in variables:
        reads[each.name].append(each)
    return [
        verified(
            Cited(repo, first.path, first.line),
            code(first.name),
            " is read in ",
            code(first.path),
            f" and {counted(len(others), 'other file')}." if others else ".",
        )
        for first, *others in sorted(reads.values(), key=lambda each: -len(each))
    ]


def routes_page(repo: str, routes: list[Route]) -> list[WikiSection]:
    return _by_file([(x.path, x.is_example, route_statement(repo, x)) for x in routes])


def models_page(repo: str, models: list[Model]) -> list[WikiSection]:
    listed = _by_file([(x.path, x.is_example, model_statement(repo, x)) for x in models])
    return [WikiSection("Relations", diagram=_relations(repo, models)), *listed]


def _by_file(statements: list[tuple[str, bool, Statement]]) -> list[WikiSection]:
    files = defaultdict(list)
    for path, is_example, statement in statements:
        files[path + " (an example)" * is_example].append(statement)
    titles = list(files)
    rest = [each for title in titles[_MOST_FILES:] for each in files[title]]
    shown = [section(title, files[title], _MOST_IN_A_FILE) for title in titles[:_MOST_FILES]]
    return [*shown, section("In other files", rest, _MOST_IN_A_FILE)]


def _relations(repo: str, models: list[Model]) -> Diagram | None:
    namesakes = Counter(each.name for each in models)
    names = {x.id: x.name if namesakes[x.name] == 1 else f"{x.name} ({x.path})" for x in models}
    related = [(x, field, names[to]) for x in models for field, to in x.fields if to in names]
    related = [each for each in related if each[0].table] or related
    if not related:
        return None
    fields = defaultdict(list)  # One arrow a pair, or one model's fields could fill the diagram.
    for model, field, to in related:
        fields[names[model.id], to].append(field)
    edges = [
        DiagramEdge(*pair, first + f" and {len(others)} more" * bool(others))
        for pair, (first, *others) in list(fields.items())[:_MOST_RELATIONS]
    ]
    ends = dict.fromkeys(name for edge in edges for name in (edge.origin, edge.target))
    caption = verified(
        Cited(repo, related[0][0].path, related[0][0].line),
        "An arrow is a field that refers to a model.",
        f" These are {len(edges)} of {len(fields):,}." * (len(edges) < len(fields)),
    )
    return Diagram(caption, tuple(map(DiagramNode, ends)), tuple(edges))
