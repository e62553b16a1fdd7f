"""One repository full of bad input, synced once for all these tests."""

import os
import sys
from contextlib import suppress

import pyarrow.parquet as pq
import pytest

from tests.support.git import Repo

DEPTH = 10_000
TOKEN = "ghp_" + "Zx81Kq7Lm2" * 4
PASSWORD = "Vt7" + "q92Xkd41Rw"
ENCODED = {
    "latin1.py": "def brew():\n    return 'café crème'\n".encode("latin-1"),
    "utf16.py": "def brew():\n    return 'café crème'\n".encode("utf-16"),
    "bom.py": "def brew():\n    return 'café crème'\n".encode("utf-8-sig"),
    "crlf.py": "def brew():\r\n    return 'café crème'\r\n".encode(),
}
ODD_NAMES = [
    "a b.txt",
    'it\'s "so".txt',
    "two\nlines.txt",
    "-rf",
    "[*]?%.txt",
    "日本語.txt",
    "a\\b",
]
SKIPPED = {
    "logo.png": "binary",
    "model.bin": "Git LFS pointer",
    "library": "submodule",
    "link.py": "symbolic link",
    "loop": "symbolic link",
    "huge.min.js": "over 5 MiB",
}
PARTLY_PARSED = {
    "broken.py": "syntax error",
    "long.py": "over 1 MiB",
    "small.min.js": "minified",
    "brackets.py": "nested too deeply",
    "blocks.js": "nested too deeply",
}
FILES = {
    **ENCODED,
    **dict.fromkeys(ODD_NAMES, "oddity\n"),
    "empty.py": "",
    "logo.png": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
    "model.bin": f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n",
    "huge.min.js": "function a(b){return b+1};" * 800_000,
    "broken.py": "def sound():\n    return 1\n\n\ndef torn(:\n    narwhal\n",
    "long.py": f"# {'filler ' * 20}\n" * 8000 + "narwhal = 1\n",
    "small.min.js": "function a(b){return b+1};" * 1000 + "narwhal()",
    "brackets.py": "narwhal = " + "[\n" * DEPTH + "]\n" * DEPTH,
    "blocks.js": "function narwhal() {\n" * DEPTH + "}\n" * DEPTH,
    "deep.json": "[" * DEPTH + "]" * DEPTH,
    "deploy.py": f'def deploy(token="{TOKEN}"):\n    """Ship it, with {TOKEN}."""\n',
    "deploy.md": f"# Deploying with {TOKEN}\n\nSet DB_PASSWORD={PASSWORD} first.\n",
    "wide.env": f"DB_PASSWORD={PASSWORD}\n".encode("utf-16"),
    "escape.txt": "ocelot \x1b]0;title\x07 \x1b[2J\n",
}


@pytest.fixture(scope="module")
def synced(new_cli, tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("repos") / "awkward")
    first = repo.commit(FILES)
    repo.git("remote", "add", "origin", f"https://ci:{TOKEN}@github.com/example/awkward.git")
    with suppress(OSError):  # Some file systems refuse the name.
        repo.write({os.fsdecode(b"caf\xe9.txt"): "ibis\n"})
    (repo.path / "link.py").symlink_to("bom.py")
    (repo.path / "loop").symlink_to("loop")
    (repo.path / "library").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{first},library")
    repo.commit()
    cli = new_cli()
    cli.index(repo.path)
    return cli


def test_status_names_every_file_left_out_and_why(synced):
    [source] = synced.json("status")["sources"]
    expected = {path: ("skipped", reason) for path, reason in SKIPPED.items()}
    expected |= {path: ("partly parsed", reason) for path, reason in PARTLY_PARSED.items()}
    assert {problem["path"] for problem in source["problems"]} == expected.keys()
    text = synced.ok("status").out
    for problem in source["problems"]:
        outcome, reason = expected[problem["path"]]
        assert problem["outcome"] == outcome
        assert reason in problem["reason"]
        assert f"    {problem['path']}\n" in text
        assert f"{outcome}, {problem['reason']}" in text
    assert "logo.png" not in synced.ok("status", "--brief").out


def test_a_file_that_is_only_partly_parsed_is_still_searchable(synced):
    assert set(synced.found("narwhal", "--limit", 1000)) == PARTLY_PARSED.keys()
    assert ("sound",) in synced.rows("select name from symbols where path = 'broken.py'")


def test_every_encoding_gives_the_same_text_and_symbols(synced):
    rows = synced.rows(
        "select path, text, line, end_line from files join symbols using (path) where name = 'brew'"
    )
    text = "def brew():\n    return 'café crème'\n"
    assert sorted(rows) == [(path, text, 1, 2) for path in sorted(ENCODED)]
    assert set(synced.found("crème")) == ENCODED.keys()


def test_files_with_odd_names_are_found_under_those_names(synced):
    assert set(synced.found("oddity")) == set(ODD_NAMES)
    if sys.platform == "linux":
        assert synced.found("ibis") == ["caf\\xe9.txt"]


def test_indexed_text_cannot_drive_the_terminal(synced):
    shown = synced.ok("search", "ocelot").out
    assert "title" in shown
    assert not {"\x1b", "\x07"} & set(shown)


def test_no_secret_reaches_any_stored_file(synced):
    for path in filter(os.path.isfile, synced.home.rglob("*")):
        content = path.read_bytes()
        if path.suffix == ".parquet":
            content = repr(pq.read_table(path).to_pydict()).encode()
        for secret in (TOKEN.removeprefix("ghp_"), PASSWORD):
            assert secret.lower().encode() not in content.lower(), path
    assert synced.found(PASSWORD) == []
    assert synced.rows("select sum(redactions) from files") == [(5,)]
    assert synced.rows("select web_url from sources") == [("https://github.com/example/awkward",)]


def test_an_empty_repository_syncs_and_can_grow(cli, tmp_path):
    repo = Repo(tmp_path / "new")
    cli.index(repo.path)
    assert "up to date, with no commits yet" in cli.ok("sync").out
    assert "no commits" in cli.ok("status").out
    assert cli.json("ask", "walrus")["answered"] is False

    repo.commit({"notes.txt": "the walrus\n"})
    assert "was empty when it was indexed" in cli.ok("ask", "walrus", cwd=repo.path).err
    cli.ok("sync")
    assert cli.found("walrus") == ["notes.txt"]
