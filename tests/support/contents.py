"""All that a workspace holds, in a form that compares. New tables and views join by themselves."""

from collections import Counter

from warehouse.search.query import search
from warehouse.store.snapshot import read
from warehouse.store.tables import TABLES
from warehouse.store.views import VIEWS

_CACHES = {"parses"}  # May hold spare rows.


def tables_of(workspace):
    """Every stored table and view, as a bag of rows."""
    names = [*(f"stored_{table}" for table in TABLES if table not in _CACHES), *VIEWS]
    everything_but_the_clock = "columns(lambda name: name != 'synced_at')"

    def dump(snapshot):
        return {
            name: Counter(
                map(repr, snapshot.rows(f"from {name} select {everything_but_the_clock}"))
            )
            for name in names
        }

    return read(workspace, None, dump)


def results_of(workspace, texts):
    """The passages that each search finds.

    Their order is left out: replaced documents count in tantivy's statistics until it merges
    them away, so close scores can swap places.
    """
    return {
        text: sorted(
            (hit.source, hit.path, hit.start_line, hit.end_line, hit.name, hit.snippet, hit.commit)
            for hit in search(workspace, text, limit=100).results
        )
        for text in texts
    }
