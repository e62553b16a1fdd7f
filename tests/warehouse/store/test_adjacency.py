import random

import pytest

from tests.support.trees import store_files
from warehouse.graph.queries.edges import EdgeFinder
from warehouse.store import adjacency, grouping
from warehouse.store.snapshot import Snapshot

FILES = {
    f"m{n}.py": "import os\n"
    + "".join(f"def é{n}_{k}(x): return é{n}_{k // 2}(x.size, os.sep)\n" for k in range(30))
    for n in range(10)
}
FIELDS = ("origin", "target", "outside", "alias", "line", "kind", "resolved")


@pytest.mark.parametrize("hash_mask", [adjacency.HASH_MASK, 3], ids=["apart", "colliding"])
def test_rows_are_those_of_a_scan_however_much_is_decoded(workspace, monkeypatch, hash_mask):
    for module in (adjacency, grouping):
        monkeypatch.setattr(module, "HASH_MASK", hash_mask)
    store_files(workspace, FILES)
    snapshot = Snapshot.newest(workspace)
    references = EdgeFinder(snapshot).references
    origins = snapshot.rows("select distinct source, path, owner from stored_refs")
    rows = references.rows("origin", origins, *FIELDS)
    references.prepare()
    chance = random.Random(1)

    for count in [1] * 20 + [20] * 40:  # At first each key is decoded alone, and at last none.
        place = chance.randrange(4)
        keys = {row[place] for row in chance.sample(rows, count)}
        strangers = {("other", *key[1:]) for key in keys} | {("app", "no", *x[2:]) for x in keys}
        found = references.rows(FIELDS[place], keys | strangers, *FIELDS)
        assert sorted(found, key=repr) == sorted((x for x in rows if x[place] in keys), key=repr)
