"""The Drive source, against a server that we did not write."""

import httpx

from tests.peers.emulator import emulating
from tests.support.drive import FOLDER, KEY_ENV, PERSON, DriveSource, FakeDrive
from tests.support.loopback import TOKEN, Answer


def item(id, name, parent, data=None):
    described = {"id": id, "user_email": PERSON, "name": name, "parent_ids": [parent]}
    kind = {"mime_type": "text/markdown", "data": data} if data else {"mime_type": FOLDER}
    return described | kind


ITEMS = [
    item("top", "Handbook", "root"),
    item("other", "Other", "root"),
    item("inner", "Runbooks", "top"),
    item("welcome", "welcome.md", "top", "# Welcome"),
    item("refunds", "refunds.md", "inner", "# Refunds"),
    item("private", "private.md", "other", "# Private"),
]
SEED = {
    "tokens": {TOKEN: {"login": PERSON}},
    "google": {"users": [{"email": PERSON}], "drive_items": ITEMS},
}


def test_folders_on_an_emulated_drive_are_listed_downloaded_and_moved(
    workspace, tmp_path, monkeypatch
):
    """The emulator has no changes feed, so the fake keeps that and signing in."""
    with (
        emulating("google", SEED, tmp_path) as url,
        httpx.Client(base_url=url, headers={"Authorization": f"Bearer {TOKEN}"}) as api,
        FakeDrive() as front,
    ):

        def pass_on(request):
            if request.path.startswith("/drive/v3/files"):
                answer = api.get(request.path, params=request.query)
                return Answer(answer.status_code, answer.content)
            return None

        def move(id, old, new):
            parents = {"removeParents": old, "addParents": new}
            api.patch(f"/drive/v3/files/{id}", params=parents, json={}).raise_for_status()

        front.before = pass_on
        monkeypatch.setenv(KEY_ENV, front.key())
        source = DriveSource(workspace, front, "top")
        source.configure(reconcile_hours=0)
        assert source.sync() == {"welcome.md": "# Welcome", "Runbooks/refunds.md": "# Refunds"}

        move("inner", "top", "other")
        move("private", "other", "top")
        assert source.sync() == {"welcome.md": "# Welcome", "private.md": "# Private"}
        assert front.downloads() == ["private"]
