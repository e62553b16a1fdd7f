from lorehouse.verifying.changes import verify_change
from tests.support.git import Repo
from tests.support.memory import indexed_place
from tests.warehouse.verify.normal.pairs import versions

FILES = {
    "rates.json": '{"vat": «20¦21»}',
    "taxes.js": "const R = require('./rates')¶function vat() { return «R.vat¦(R.vat)» }",
    "table.inc": "#define SIZE «1¦2»",
    "table.c": '#include "table.inc"¶int size(void) { return «SIZE¦ SIZE»; }',
    "limits.py": "MOST = «1¦2»",
    "carts.py": "import limits¶class Cart:¶ def capacity(self): return limits.MOST",
    "shop.py": "def room(cart):¶ return «cart.capacity()¦(cart.capacity())»",
    "till.py": "from limits import MOST¶«¦# Note.»¶def most(): return MOST",
    "src/law.ts": "export const VAT = «20¦21»",
    "src/rate/index.ts": "import { VAT } from '@/law'¶export function rate() { return VAT }",
    "src/net.ts": "import { rate } from '@/rate'¶function net() { return «rate()¦(rate())» }",
    "plain.py": "def same(x):¶ return «x¦(x)»",
}


def test_no_proof_overlooks_a_change_in_another_file(workspace, tmp_path):
    old, new = ({path: versions(text)[side] for path, text in FILES.items()} for side in (0, 1))
    repo = Repo(tmp_path / "shop")
    base = repo.commit(old)
    place = indexed_place(workspace, repo)
    repo.write(new)
    found = {each.name: each for each in verify_change(place, base).functions}
    assert found.keys() == {"vat", "size", "room", "most", "net", "same"}
    assert [name for name, each in found.items() if each.verdict == "proved"] == ["same"]
    assert "rates.json" in found["vat"].reason and "table.inc" in found["size"].reason
    assert "rates.json" in found["same"].assumptions[-1]
