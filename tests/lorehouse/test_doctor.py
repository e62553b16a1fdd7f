import json

import pytest

from tests.support.contents import tables_of
from tests.support.memory import indexed_place, make_fact, save
from warehouse.memory.sources import add_memory_sources

GARBAGE = b"not what was written here " * 40


def failed_checks(cli):
    result = cli.run("doctor", "--json")
    report = json.loads(result.out)
    assert (result.code, report["ok"]) in ((0, True), (1, False))
    return {check["name"]: check["detail"] for check in report["checks"] if not check["ok"]}


@pytest.mark.parametrize(
    ("pattern", "check", "command"),
    [
        ("store/shop/data/files-*.parquet", "shop: store", ["sql", "from files"]),
        ("store/shop/manifest.json", "shop: store", ["search", "refunds"]),
        ("search/*/*.term", "search index", ["search", "refunds"]),
        ("dagster/history/runs.db", "run history", ["sync"]),
        ("dagster/history/runs/index.db", "run history", ["sync"]),
    ],
)
def test_damage_is_named_in_one_line_and_repaired(cli, workspace, shop, pattern, check, command):
    cli.index(shop.path)
    healthy = tables_of(workspace)["symbols"]
    shop.commit({"notes.txt": "Something to sync."})
    [damaged] = workspace.home.glob(pattern)
    for journal in damaged.parent.glob(f"{damaged.name}-*"):
        journal.unlink()
    damaged.write_bytes(GARBAGE)

    result = cli.run(*command)
    assert result.code == 1
    assert "run `lorehouse " in result.error
    assert check in failed_checks(cli)
    cli.ok("status")

    cli.ok("doctor", "--repair")
    assert failed_checks(cli) == {}
    assert tables_of(workspace)["symbols"] == healthy
    assert cli.found("refunds") == ["README.md"]


def test_an_empty_workspace_is_healthy(cli):
    assert "no sources yet" in cli.ok("doctor").out


def test_a_source_that_was_never_synced_is_named(cli, shop):
    cli.ok("add", "repo", shop.path)
    assert failed_checks(cli) == {"shop: store": "never synced: run `lorehouse sync`"}


def test_a_mistyped_source_in_slack_is_named_but_a_first_fact_is_no_problem(cli, workspace, shop):
    save(indexed_place(workspace, shop), make_fact("Prices are in cents."))
    add_memory_sources(workspace)
    with workspace.editing_settings() as document:
        document["slack"] = {"channels": {"eng": ["shop", "shpo"]}, "direct_messages": ["*"]}
    failed = failed_checks(cli)
    assert failed["slack"].endswith("do not exist: shpo")
    assert "shop-memory" in workspace.settings().sources and "shop-memory: store" not in failed


def test_broken_settings_are_a_finding_and_repair_deletes_nothing(cli, workspace, indexed):
    indexed({"notes.txt": "walrus"})
    workspace.settings_file.write_text("[sources")
    assert list(failed_checks(cli)) == ["settings"]
    assert cli.run("doctor", "--repair").code == 2
    assert (workspace.store_dir / "app" / "manifest.json").exists()


def test_repair_deletes_the_data_of_a_source_taken_out_of_the_settings(cli, workspace, indexed):
    indexed({"notes.txt": "walrus"})
    workspace.settings_file.write_text("")
    assert "stored, but not in the settings: app" in failed_checks(cli)["settings"]
    cli.ok("doctor", "--repair")
    assert list(workspace.store_dir.iterdir()) == []
