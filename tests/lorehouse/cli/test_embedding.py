import socket

from tests.support.cli import finish
from warehouse.embeddings.status import needs_embedding

WITHOUT_HEAVY_IMPORTS = """
import sys
from lorehouse.asking import ask
from warehouse.workspace import Workspace
assert ask(Workspace.from_environment(), "how do refunds work?").answered
assert not {"numpy", "onnxruntime", "tokenizers", "huggingface_hub"} & sys.modules.keys()
"""


def embeddings(cli):
    return cli.json("status")["sources"][0]["embeddings"]


def test_embeddings_are_computed_repaired_and_removed(cli, workspace, shop, monkeypatch):
    cli.index(shop.path)
    assert embeddings(cli)["state"] == "not embedded"

    assert "chunks embedded" in cli.ok("sync", "--embed").out
    assert embeddings(cli)["embedded"] == embeddings(cli)["chunks"] > 0
    with monkeypatch.context() as offline:
        offline.setattr(socket, "socket", None)
        assert "README.md" in cli.found("money back reimbursement")

    for path in workspace.home.glob("embeddings/shop/*/*.bin"):
        path.write_bytes(b"garbage")
    assert "the embeddings of shop are damaged" in cli.run("doctor").out
    cli.ok("doctor", "--repair")
    assert embeddings(cli)["state"] == "ready"

    cli.ok("remove", "shop")
    assert not list(workspace.home.glob("embeddings/*"))


def test_without_a_model_search_carries_on_and_status_says_so(cli, workspace, shop):
    cli.ok("add", "repo", shop.path)
    with workspace.editing_settings() as document:
        document["embeddings"] = {"model": "./nowhere"}

    result = cli.run("sync", "--embed")

    assert result.code == 1 and "./nowhere is not available" in result.error
    assert cli.found("refunds") == ["README.md"]
    assert "is not available" in cli.ok("status").out
    assert cli.json("status")["sources"][0]["state"] == "ready"
    assert not needs_embedding(workspace, "shop")
    with workspace.editing_settings() as document:
        document["embeddings"] = {"model": "./elsewhere"}
    assert needs_embedding(workspace, "shop")


def test_embeddings_can_be_turned_off(cli, indexed):
    workspace = indexed({"a.md": "Refunds work."})
    with workspace.editing_settings() as document:
        document["embeddings"] = {"enabled": False}

    assert cli.run("sync", "--embed").code == 2
    assert not needs_embedding(workspace, "app")


def test_a_workspace_without_vectors_imports_no_model_runtime(cli, indexed):
    indexed({"a.md": "Refunds work."})

    result = finish(cli.start(python=("-c", WITHOUT_HEAVY_IMPORTS)))

    assert result.code == 0, result.err
