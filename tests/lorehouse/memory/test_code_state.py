"""Every way in which a branch's code can merge, and the ways in which it only seems to."""

import pytest
from msgspec.structs import replace

from lorehouse.memory.code_state import code_state
from lorehouse.memory.pairings import Pairing
from tests.support.git import Repo

LINES = "".join(f"line {n}\n" for n in range(9))


class Story:
    def __init__(self, path):
        self.repo = Repo(path)
        start = self.repo.commit({"a.txt": LINES})
        self.repo.git("branch", "topic")
        self.pairing = Pairing(
            repo="shop",
            branch="topic",
            memory="topic",
            root="",
            clone=str(path),
            target="main",
            before=(start,),
        )

    def on(self, branch, *commands):
        self.repo.git("switch", "-q", branch)
        for each in commands:
            self.repo.git(*each.split())

    def edit(self, branch, line, **files):
        self.on(branch)
        text = (self.repo.path / "a.txt").read_text().replace(line, f"{line} on {branch}")
        return self.repo.commit({"a.txt": text, **files})

    def stage(self):
        state = code_state(self.pairing)
        self.pairing = replace(self.pairing, work=state.work)
        return state.stage


@pytest.fixture
def story(tmp_path):
    return Story(tmp_path / "shop")


SQUASH = ("merge --squash topic", "commit -m Squash")
WAYS = {
    "merge commit": ("merge --no-ff --no-edit topic",),
    "fast-forward": ("rebase main topic", "switch main", "merge --ff-only topic"),
    "rebase": ("cherry-pick main..topic",),
    "squash": SQUASH,
}


@pytest.mark.parametrize("way", WAYS)
def test_a_merge_is_seen_though_the_same_file_changes_before_and_after(story, way):
    story.edit("topic", "line 1", **{"[odd] name.bin": b"\0\1"})
    story.edit("topic", "line 6")
    story.edit("main", "line 3")
    assert story.stage() == "unmerged"
    story.on("main", *WAYS[way])
    story.edit("main", "line 1")
    assert story.stage() == "merged"
    story.on("topic", "reset --hard main")
    assert story.stage() == "merged"
    story.on("main", "branch -D topic")
    assert story.stage() == "merged"


def test_keeping_up_with_the_target_is_no_merge(story):
    assert story.stage() == "no commits"
    for catching_up in ("merge main", "rebase main", "reset --hard main"):
        story.edit("main", "line 3")
        story.on("topic", catching_up)
        assert story.stage() == "no commits"
    story.edit("topic", "line 1")
    assert story.stage() == "unmerged"
    story.on("topic", "reset --hard main")
    assert story.stage() == "no commits"


def test_part_of_a_branch_is_not_the_branch(story):
    first = story.edit("topic", "line 1")
    story.edit("topic", "line 6")
    story.edit("main", "line 3")
    story.on("main", f"cherry-pick {first}")
    assert story.stage() == "unmerged"
    story.on("main", "branch -D topic")
    assert story.stage() == "deleted"


def test_work_after_a_squash_must_merge_too(story):
    story.pairing = replace(story.pairing, joined=story.edit("topic", "line 1", b="b"))
    story.on("main", *SQUASH)
    story.edit("topic", "line 6")
    assert story.stage() == "unmerged"
    story.edit("main", "line 3")
    story.on("main", "cherry-pick topic")
    assert story.stage() == "merged"


@pytest.mark.parametrize("option", ["--no-ff", "--ff-only"])
def test_a_branch_that_was_merged_and_deleted_unseen_is_known_by_name(story, option):
    story.edit("topic", "line 1")
    story.on("main", f"merge --no-edit {option} topic", "branch -d topic")
    assert story.stage() == "merged"

    story.on("main", "branch topic")
    before = (story.repo.git("rev-parse", "main"),)
    story.pairing = replace(story.pairing, before=before, work=None)
    story.on("main", "branch -d topic")
    assert story.stage() == "deleted"


def test_a_merge_that_has_only_been_fetched_counts(story):
    story.on("main", f"update-ref refs/remotes/origin/main {story.edit('topic', 'line 1')}")
    assert story.stage() == "merged"
