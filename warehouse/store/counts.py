"""What people are told a source holds."""

from warehouse.store.manifest import Manifest

_BUILDS = {"builds": "builds", "test results": "test_results"}
_TABLES_BY_NOUN = {
    "repo": {"files": "files", "symbols": "symbols", "chunks": "chunks"},
    "recorded": _BUILDS,
    "buildkite": _BUILDS,
    "github": _BUILDS | {"pull requests": "pulls"},
    "drive": {"documents": "documents"},
    "docs": {"documents": "documents"},
    "sentry": {"issues": "errors"},
    "memory": {"facts": "memories"},
}


def counts_of(manifest: Manifest) -> dict[str, int]:
    tables = _TABLES_BY_NOUN[manifest.kind]
    return {noun: manifest.row_count(table) for noun, table in tables.items()}
