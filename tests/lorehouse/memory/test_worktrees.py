"""Paired worktrees, through the command line and plain git."""

import shutil
from pathlib import Path

import pytest

from lorehouse.memory.place import find_place
from lorehouse.memory.upkeep import share_merged_worktrees
from tests.support.cli import Cli
from tests.support.git import git
from tests.support.memory import indexed_place, make_fact, save, texts
from warehouse.repos import graph as graph_step

CALLER = "from shop.billing import charge_card\n\ndef {}(order):\n    charge_card(order)\n"


class Desk:
    def __init__(self, workspace, shop):
        self.team = indexed_place(workspace, shop)
        self.shop, self.cli = shop, Cli(workspace.home, shop.path)

    def add(self, branch, *options):
        [made] = self.cli.json("worktree", "add", branch, *options)["worktrees"]
        return Path(made["path"])

    def at(self, tree):
        return find_place(self.team.workspace, None, tree)

    def learn(self, tree, text):
        save(self.at(tree), make_fact(text, "shop/billing.py"))

    def commit(self, tree, name="new"):
        (tree / f"{name}.py").write_text(CALLER.format(name))
        git(tree, "add", "--all")
        git(tree, "commit", "-qm", name)

    def listed(self):
        return {each["branch"]: each for each in self.cli.json("worktree", "list")["worktrees"]}


@pytest.fixture
def desk(workspace, shop):
    return Desk(workspace, shop)


def test_the_graph_is_of_the_worktree_and_only_what_differs_is_parsed(desk, monkeypatch):
    parsed, map_isolated = [], graph_step.map_isolated

    def spy(work, jobs, **options):
        jobs = list(jobs)
        parsed.extend(job.path for job in jobs if not job.known_facts)
        return map_isolated(work, jobs, **options)

    def callers(*options, cwd):
        answer = desk.cli.json("callers", "charge_card", *options, cwd=cwd)
        return {site["caller"] for site in answer["resolved"]}

    monkeypatch.setattr(graph_step, "map_isolated", spy)
    tree = desk.add("topic")
    desk.commit(tree, "committed")
    (tree / "edited.py").write_text(CALLER.format("edited"))
    assert callers(cwd=tree) == callers(cwd=tree / "shop") == {"committed", "edited"}
    assert sorted(parsed) == ["committed.py", "edited.py"]
    assert callers("--indexed", cwd=tree) == callers(cwd=desk.shop.path) == set()


def test_memory_is_private_until_the_code_merges(desk):
    tree = desk.add("topic")
    desk.learn(tree, "Private")
    desk.learn(desk.shop.path, "Public")
    assert texts(desk.at(tree)) == ["Private", "Public"]
    assert "no commits of its own" in desk.cli.run("worktree", "merge", "topic").error
    desk.commit(tree)
    assert [x["text"] for x in desk.listed()["topic"]["private_facts"]] == ["Private"]
    assert texts(desk.team) == ["Public"]

    desk.shop.git("merge", "--squash", "topic")
    desk.shop.commit()
    assert "1 fact added" in desk.cli.ok("worktree", "status", cwd=tree).err
    assert texts(desk.team) == ["Private", "Public"]

    desk.learn(tree, "Sequel")
    (tree / "more.py").write_text("")
    assert desk.listed()["topic"]["stage"] == "merged"
    assert "Sequel" not in texts(desk.team)
    desk.cli.ok("worktree", "merge", cwd=tree)
    assert "Sequel" in texts(desk.team)


def test_removing_loses_nothing_unless_forced(desk):
    tree = desk.add("topic")
    desk.commit(tree)
    desk.learn(tree, "Private")
    (tree / "draft.py").write_text("")
    refusal = desk.cli.run("worktree", "remove", "topic", "--delete-branch").error
    assert "edits to 1 file and commits that are not in main and 1 private fact" in refusal
    assert texts(desk.at(tree)) == ["Private"]

    git(tree, "worktree", "lock", ".")
    assert "git worktree unlock" in desk.cli.run("worktree", "remove", tree, "--force").error
    git(tree, "worktree", "unlock", ".")
    desk.cli.ok("worktree", "remove", tree, "--force")
    assert not tree.exists()
    desk.shop.git("merge", "topic")
    assert desk.listed() == {}
    assert texts(desk.at(desk.add("topic"))) == texts(desk.team) == []
    git(tree, "switch", "--detach")
    desk.commit(tree, "loose")
    assert "on no branch" in desk.cli.run("worktree", "remove", "topic").error


def test_memory_follows_a_move_a_rename_and_a_switch_by_plain_git(desk, tmp_path):
    tree, moved = tmp_path / "plain", tmp_path / "moved"
    desk.shop.git("worktree", "add", "-b", "topic", str(tree))
    desk.cli.ok("worktree", "add", cwd=tree)
    desk.learn(tree, "First")
    desk.shop.git("worktree", "move", str(tree), str(moved))
    desk.shop.git("branch", "-m", "topic", "renamed")
    desk.learn(moved, "Second")
    git(moved, "switch", "-c", "other")
    desk.learn(moved, "Third")
    assert texts(desk.at(moved)) == ["Third"]
    assert {name: x["path"] for name, x in desk.listed().items()} == {
        "renamed": None,
        "other": str(moved),
    }
    git(moved, "switch", "renamed")
    moved.rename(tree)
    assert texts(desk.at(tree)) == ["First", "Second"]
    assert texts(desk.team) == []
    desk.cli.ok("worktree", "remove", "renamed", "--force")
    assert not tree.exists()


def test_memory_outlives_a_deleted_folder(desk):
    tree = desk.add("topic")
    desk.commit(tree)
    desk.learn(tree, "Private")
    shutil.rmtree(tree)
    assert desk.listed()["topic"]["path"] is None
    assert texts(desk.at(desk.add("topic"))) == ["Private"]

    desk.shop.git("merge", "topic")
    desk.shop.git("worktree", "remove", str(tree))
    desk.shop.git("branch", "-d", "topic")
    [news] = share_merged_worktrees(desk.team.workspace, "shop")
    assert news == "topic has merged, so its memory is the team's: 1 fact added"
    assert (texts(desk.team), desk.listed()) == (["Private"], {})


def test_memory_in_the_code_repository_travels_with_git(desk, workspace):
    with workspace.editing_settings() as document:
        document["memory"] = {"repos": {"shop": {"folder": "notes"}}}
    tree = desk.add("topic")
    desk.learn(tree, "Private")
    assert "uncommitted" in desk.cli.run("worktree", "remove", "topic").error
    desk.commit(tree)
    assert texts(desk.team) == []
    desk.shop.git("merge", "topic")
    desk.cli.ok("worktree", "remove", "topic", "--delete-branch")
    assert texts(desk.team) == ["Private"]


def test_odd_names_work_bad_ones_get_one_line_and_no_hook_runs(desk, tmp_path):
    hook = desk.shop.path / ".git/hooks/post-checkout"
    hook.parent.mkdir()
    hook.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    hook.chmod(0o755)
    trees = [desk.add(name) for name in ("fix/é$(x)'#1", "fix-é-x-1")]
    assert [x.relative_to(tmp_path).name for x in trees] == ["shop-fix-é-x-1", "shop-fix-é-x-1-2"]
    assert not (tmp_path / "ran").exists()
    for words in [
        *(("add", "--", name) for name in ("-x", "a..b", "", "HEAD", "a\nb", "main")),
        ("add", "new", "--from", "nowhere"),
        ("add", "new", desk.shop.path),
        ("add", "fix-é-x-1", "--from", "main"),
        ("status",),
        ("remove", "unknown"),
    ]:
        result = desk.cli.run("worktree", *words)
        assert (result.code, bool(result.error)) == (2, True), words
