"""The tables and views of framework facts."""

from warehouse.store.schema import Table, View

FACT_TABLES = {
    # What each file says about routers. `routes` is composed from all of them.
    "route_parts": Table("path varchar, parts blob"),
    # Symbols are written "path#key", and lists have one item a line.
    "routes": Table(
        "path varchar, line integer, framework varchar, method varchar, pattern varchar,"
        "handler varchar, handler_symbol varchar, guards varchar, guard_symbols varchar,"
        "head varchar, shape varchar, depth integer, open_ended boolean, precision varchar"
    ),
    "http_calls": Table(
        "path varchar, line integer, owner varchar, method varchar, url varchar,"
        "in_process boolean, head varchar, shape varchar, depth integer"
    ),
    "models": Table(
        "path varchar, line integer, framework varchar, name varchar, key varchar,"
        "table_name varchar, lineage varchar"
    ),
    # By the class that declares them, which may be a base of many models.
    "model_fields": Table(
        "path varchar, line integer, owner varchar, name varchar, type varchar, target varchar"
    ),
    "env_vars": Table("path varchar, line integer, name varchar, owner varchar"),
}

FACT_VIEWS = {
    "routes": View(
        "One HTTP method of one full pattern. A request surely passes `guards`, in that order.",
        """select source as repo, path, line, framework, method, pattern, handler,
                  source || ':' || handler_symbol as handler_id,
                  coalesce(string_split(guards, chr(10)), []) as guards,
                  coalesce(string_split(source || ':' || replace(
                      guard_symbols, chr(10), chr(10) || source || ':'), chr(10)), []) as guard_ids
           from stored_routes""",
    ),
    "http_calls": View(
        "One outgoing HTTP call with a literal path. `{}` stands for a part that is not known.",
        """select source as repo, path, line, source || ':' || path || '#' || owner as caller_id,
                  method, url
           from stored_http_calls""",
    ),
    "http_links": View(
        "One HTTP call, and a route of any repository that serves it.",
        """select distinct c.source as repo, c.path, c.line,
                  c.source || ':' || c.path || '#' || c.owner as caller_id, c.method, c.url,
                  r.source as target_repo, r.pattern,
                  r.source || ':' || r.handler_symbol as handler_id
           from (select *, unnest([head, '%']) as wanted from stored_http_calls) c
           join stored_routes r on r.head = c.wanted
           where (r.depth = c.depth or r.open_ended and r.depth < c.depth)
             and c.shape like r.shape
             and (r.method = c.method or 'ANY' in (r.method, c.method))
             and if(c.in_process, r.source = c.source, r.precision like '%2%')
           qualify r.precision = max(r.precision)
               over (partition by c.source, c.path, c.line, c.method, c.url)""",
    ),
    "models": View(
        "One data model. `table_name` is null if it has no table.",
        """select source as repo, path, line, framework, name,
                  source || ':' || path || '#' || key as symbol_id, table_name
           from stored_models""",
    ),
    "model_fields": View(
        "One field of a model, inherited or not. `target_id` is the model that it refers to.",
        """select m.source as repo, f.path, f.line,
                  m.source || ':' || m.path || '#' || m.key as model_id, m.name as model,
                  f.name, f.type, f.source || ':' || f.target as target_id
           from (select *, unnest(string_split(lineage, chr(10))) as class from stored_models) m
           join stored_model_fields f on (f.source, f.path || '#' || f.owner) = (m.source, m.class)
           qualify 1 = row_number() over (
               partition by m.source, m.path, m.key, f.name
               order by list_position(string_split(m.lineage, chr(10)), m.class), f.line)""",
    ),
    "env_vars": View(
        "One read of an environment variable.",
        """select source as repo, path, line, name,
                  source || ':' || path || '#' || owner as reader_id
           from stored_env_vars""",
    ),
}
