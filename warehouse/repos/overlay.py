"""The tables of any commit or working tree: the indexed ones, plus the files that differ.

An overlay is built by the very steps of a sync, but beside the store, and is never published.
"""

import json
import time
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from msgspec.structs import replace

from warehouse.errors import DamagedError, NotIndexedError
from warehouse.progress import unwatched
from warehouse.repos.inputs import inputs_of
from warehouse.repos.tree import Tree
from warehouse.store.manifest import Manifest, load_manifest, save_manifest, verify_segment
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import GRACE_SECONDS, SourceStore

KEPT_OVERLAYS = 8
_FOLDER = "../overlays"  # From the source's data folder, like every segment's name.


def graph_at(snapshot: Snapshot, source: str, tree: Tree, commit: str | None) -> Snapshot:
    """`snapshot`, with `source` as it is in `tree`. `commit` is None for a working tree."""
    base, store = snapshot.manifests.get(source), SourceStore(snapshot.workspace, source)
    inputs = inputs_of(snapshot.workspace.settings().repo(source))
    if not base or base.inputs.get("code") != inputs["code"]:
        raise NotIndexedError(f"{source} must be indexed first: run `lorehouse sync`")
    if commit and commit == base.commit:
        return snapshot
    described = json.dumps([base.version, inputs, commit or tree.entries()])
    file = (
        store.data_dir / _FOLDER / f"{blake2b(described.encode(), digest_size=12).hexdigest()}.json"
    )
    with snapshot.workspace.lock(f"overlays-{source}"):
        manifest = _whole(store, file)
        if not manifest:
            manifest = _build(store, base, tree, commit)
            save_manifest(file, manifest)
        file.touch()
        _collect(store)
    return snapshot.with_manifest(source, manifest)


def _build(store: SourceStore, base: Manifest, tree: Tree, commit: str | None) -> Manifest:
    from warehouse.repos.files import update_files  # Only a new overlay needs pyarrow.
    from warehouse.repos.graph import update_graph
    from warehouse.store.draft import Draft

    # What the last overlay parsed, this one will mostly need again.
    last = next(filter(None, (_whole(store, file) for file in _newest_first(store))), None)
    earlier = last.tables.get("parses", ()) if last and last.inputs == base.inputs else ()
    parses = (*base.tables.get("parses", ()), *(x for x in earlier if x.file.startswith(_FOLDER)))
    draft = Draft(store, replace(base, tables=base.tables | {"parses": parses}), _FOLDER)
    before = dict(draft.rows("files", ["path", "blob"]))
    update_files(draft, tree, store.workspace.settings().repo(store.name), unwatched)
    update_graph(draft, before, unwatched)
    return draft.manifest(commit=commit, branch=None)


def _whole(store: SourceStore, file: Path) -> Manifest | None:
    with suppress(DamagedError):
        manifest = load_manifest(file)
        segments = manifest.segments() if manifest else []
        for segment in (each for each in segments if each.file.startswith(_FOLDER)):
            verify_segment(store.data_dir, segment, afresh=False)
        if all((store.data_dir / each.file).exists() for each in segments):
            return manifest
    return None


def _newest_first(store: SourceStore) -> list[Path]:
    files = (store.data_dir / _FOLDER).glob("*.json")
    return sorted(files, key=lambda file: -file.stat().st_mtime)


def _collect(store: SourceStore) -> None:
    cutoff = time.time() - GRACE_SECONDS
    files = _newest_first(store)
    kept = [x for n, x in enumerate(files) if n < KEPT_OVERLAYS or x.stat().st_mtime > cutoff]
    manifests = filter(None, (_whole(store, file) for file in kept))
    named = {Path(segment.file).name for each in manifests for segment in each.segments()}
    for path in (store.data_dir / _FOLDER).iterdir():
        if path not in kept and path.name not in named:
            path.unlink()
