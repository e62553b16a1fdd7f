"""The views of the code graph."""

from warehouse.store.schema import View

_ORIGIN = "r.source as repo, r.path, r.owner, r.line, r.name, r.kind"

INNER_VIEWS = {
    "direct_edges": f"""
        select {_ORIGIN}, r.source as target_repo, r.target_path, r.target_key,
               if(r.resolved, null, 'ambiguous') as doubt
        from stored_refs r where r.target_path is not null
        union all
        select {_ORIGIN}, l.target_repo, l.target_path, l.target_key,
               if(l.resolved, null, 'ambiguous')
        from stored_refs r
        join stored_cross_links l on l.repo = r.source and l.external = r.external
        where l.target_repo in (select source from stored_sources)""",
    "possible_edges": f"""
        select {_ORIGIN}, r.source, o.method_path, o.method_key, 'override'
        from stored_refs r
        join stored_overrides o on o.source = r.source
         and coalesce(o.base_key, o.external) = coalesce(r.target_key, r.external)
         and o.base_path is not distinct from r.target_path
        where r.kind in ('call', 'value', 'read', 'write')
          and (r.path <> o.method_path or r.owner <> o.method_key)
        union all
        select {_ORIGIN}, r.source, s.path, s.key, 'name'
        from stored_refs r join stored_symbols s using (source, family, name)
        where r.by_name and s.reachable_by_name""",
}

GRAPH_VIEWS = {
    "symbols": View(
        "One definition. `line` is that of its name; `id` stays the same when lines move.",
        """select source as repo, source || ':' || path || '#' || key as id, path, name,
                  qualified_name, kind, line, start_line, end_line, signature, doc, is_test
           from stored_symbols""",
    ),
    "calls": View(
        "One resolved call, with the lines of the called name and of the definition's name. "
        "Creating an instance counts as a call of its class.",
        """select e.repo, e.path, e.line, e.name, e.target_repo, e.target_path,
                  s.line as target_line, e.repo || ':' || e.path || '#' || e.owner as caller_id,
                  s.source || ':' || s.path || '#' || s.key as target_id
           from direct_edges e
           join stored_symbols s
             on s.source = e.target_repo and s.path = e.target_path and s.key = e.target_key
           where e.doubt is null and e.kind in ('call', 'decorator')""",
    ),
    "edges": View(
        "One use of a symbol or file, of any `kind`. `doubt` is null for a resolved edge, and "
        "otherwise says why it is only possible: `name`, `override` or `ambiguous`.",
        """select distinct repo, path, line, name, kind,
                  repo || ':' || path || '#' || owner as from_id,
                  target_repo || ':' || target_path || '#' || target_key as to_id, doubt
           from (from direct_edges union all from possible_edges)
           union
           select repo, path, line, url, 'http', caller_id, handler_id, null
           from http_links where handler_id is not null""",
    ),
    "commits": View(
        "One indexed file's change in one of the newest 5,000 commits, merges apart.",
        """select c.source as repo, c."commit", c.path, c.author,
                  to_timestamp(c.seconds) as committed_at, c.subject
           from stored_commits c semi join stored_files f using (source, path)""",
    ),
    "file_history": View(
        "One indexed file, with its CODEOWNERS, its last change, and as `churn` its commits in "
        "the year up to the indexed one.",
        """select f.source as repo, f.path,
                  coalesce(string_split(nullif(any_value(o.owners), ''), ' '), []) as owners,
                  count(c.path) filter (c.seconds > epoch(s.committed_at) - 365 * 86400) as churn,
                  arg_max(c.author, (c.seconds, coalesce(t.earlier, 0), c."commit"))
                      as last_author,
                  to_timestamp(max(c.seconds)) as last_changed_at
           from stored_files f
           join stored_sources s on s.source = f.source
           left join stored_owners o on o.source = f.source and o.path = f.path
           left join stored_commits c on c.source = f.source and c.path = f.path
           left join stored_commit_ties t on t.source = c.source and t."commit" = c."commit"
           group by f.source, f.path""",
    ),
}
