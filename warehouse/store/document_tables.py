"""The tables and views that tie documents to code."""

from warehouse.store.schema import Table, View

DOCUMENT_TABLES = {
    # What looks like code in a document. It is resolved when asked, so code can move freely.
    "mentions": Table(
        "path varchar, line integer, written varchar, name varchar, form varchar, quote varchar"
    ),
    # The repository that a source's mentions are about, if it is about just one.
    "mention_ties": Table("repo varchar", "repo"),
}

_TIED = """(select m.*, t.repo as tie
            from stored_mentions m left join stored_mention_ties t using (source))"""
_ONE_MENTION = "partition by source, document, name, written"

# A bare word says little, so it must name something at the top of a file. A bare field never does.
_MENTIONS = rf"""
    with files_named as (
        select m.source, m.path as document, m.line, m.name, m.written, m.quote,
               f.source as repo, f.path,
               if(f.path = m.written, 1 << 20, least(length(f.path), length(m.written))) as fit
        from {_TIED} m
        join stored_files f on string_split(f.path, '/')[-1] = m.name
        anti join stored_documents d on d.source = f.source and d.path = f.path
        where m.form = 'path' and f.source = coalesce(m.tie, f.source)
          and (ends_with('/' || f.path, '/' || m.written)
               or (contains(f.path, '/') and ends_with(m.written, '/' || f.path)))
    ), files_fitting as (
        from files_named qualify fit = max(fit) over ({_ONE_MENTION})
    ), files_meant as (
        from files_fitting
        qualify min(path) over ({_ONE_MENTION}) = max(path) over ({_ONE_MENTION})
    ), symbols_named as (
        select m.source, m.path as document, m.line, m.name, m.written, m.quote,
               s.source as repo, s.path, s.key, s.path || '#' || s.qualified_name as target,
               2 * (f.path is not null)::int
                 + (not (s.is_test or home.role = 'test'))::int as fit
        from {_TIED} m
        join stored_symbols s on s.name = m.name
        join stored_files home on home.source = s.source and home.path = s.path
        left join (select distinct source, document, repo, path from files_meant) f
          on f.source = m.source and f.document = m.path and f.repo = s.source and f.path = s.path
        where s.source = coalesce(m.tie, s.source) and case m.form
            when 'word' then s.parent = '' and s.kind <> 'variable' and home.role <> 'test'
            when 'name' then s.kind <> 'field'
            when 'qualified' then list_bool_or([
                ends_with('.' || replace(replace(place || '.' || s.qualified_name, '/', '.'),
                                         '::', '.'), '.' || m.written)
                for place in [regexp_replace(s.path, '\.\w+$', ''),
                              regexp_replace(s.path, '/?[^/]*$', '')]])
            else false end
    ), symbols_fitting as (
        from symbols_named qualify fit = max(fit) over ({_ONE_MENTION})
    ), symbols_meant as (
        from symbols_fitting
        qualify min(target) over ({_ONE_MENTION}) = max(target) over ({_ONE_MENTION})
    )
    select source, document as path, line, written, name, quote, repo, m.path as target_path,
           repo || ':' || m.path || '#' || key as target_id
    from symbols_meant m
    union all
    select source, document, line, written, name, quote, repo, m.path,
           repo || ':' || m.path || '#'
    from files_meant m"""

DOCUMENT_VIEWS = {
    "mentions": View(
        "One symbol or file of today's code that a document names, at the first `line` that does. "
        "`target_id` is an `id` of `symbols`, or ends in `#` for a file.",
        _MENTIONS,
    ),
}
