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
    "in_process_links": Table(
        "path varchar, line integer, owner varchar, method varchar, url varchar, pattern varchar,"
        "handler_symbol varchar"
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
    # A route without one literal word would serve every call, so it serves only its own repository.
    "http_links": View(
        "One HTTP call, and a route of any repository that serves it.",
        """select source as repo, path, line, source || ':' || path || '#' || owner as caller_id,
                  method, url, target_repo, pattern,
                  target_repo || ':' || handler_symbol as handler_id
           from (
               select source, path, line, owner, method, url, source as target_repo, pattern,
                      handler_symbol
               from stored_in_process_links
               union
               select c.source, c.path, c.line, c.owner, c.method, c.url, r.source, r.pattern,
                      r.handler_symbol
               from (select *, unnest([head, '%']) as wanted from stored_http_calls
                     where not in_process) c
               join stored_routes r on r.head = c.wanted
               where (r.depth = c.depth or r.open_ended and r.depth < c.depth)
                 and c.shape like r.shape
                 and (r.method = c.method or r.method = 'ANY' or c.method = 'ANY')
                 and (r.source = c.source or r.precision like '%2%' and r.shape != '')
               qualify r.precision = max(r.precision)
                   over (partition by c.source, c.path, c.line, c.method, c.url))""",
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
