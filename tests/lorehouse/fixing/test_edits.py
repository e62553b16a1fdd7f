import pytest

from lorehouse.fixing.commands import command_of
from lorehouse.fixing.edits import EditError, apply_edits
from warehouse.errors import InputError


def edit(path, old="", new="x\n"):
    return f"FILE {path}\n```\n<<<<<<< OLD\n{old}=======\n{new}>>>>>>> NEW\n```\n"


@pytest.mark.parametrize(
    "bad", [edit("../out"), edit(".git/config"), edit("link/out"), edit("a", "1\n"), edit("b")[:-9]]
)
def test_one_bad_edit_stops_them_all(tmp_path, bad):
    root = tmp_path / "root"
    root.mkdir()
    (root / "link").symlink_to(tmp_path)
    (root / "a").write_text("1\n1\n")
    with pytest.raises(EditError):
        apply_edits(root, edit("good") + bad)
    assert not (root / "good").exists() and not (tmp_path / "out").exists()


def test_edits_match_whole_lines_and_keep_their_endings(tmp_path):
    (tmp_path / "a").write_bytes(b"11\r\n1")
    apply_edits(tmp_path, "Here it is.\n" + edit("a", "1\n", "2\n"))
    assert (tmp_path / "a").read_bytes() == b"11\r\n2\r\n"


def test_the_test_command_is_read_in_the_worktree(tmp_path):
    with pytest.raises(InputError, match="cannot tell how shop is tested"):
        command_of("shop", None, tmp_path, "python")
    (tmp_path / "checks").mkdir()
    (tmp_path / "checks/test_a.py").touch()
    (tmp_path / "package.json").write_text('{"scripts": {"test": "tsc && jest"}}')
    assert command_of("shop", None, tmp_path, "node").given(["a"]) == ["npm", "test", "--", "a"]
    assert command_of("shop", None, tmp_path, "python").runner.name == "pytest"
    named = command_of("shop", ["pytest", "-q", "checks"], tmp_path, "")
    assert (named.paths, named.given(["a"])) == (["checks"], ["pytest", "-q", "a"])
