import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorehouse.agents import jsonc
from lorehouse.agents.clients import CLIENTS
from lorehouse.agents.setup import set_up_agent
from lorehouse.cli.agents import ClientName
from tests.support.cli import Cli
from warehouse.errors import InputError

URL = "https://lore.example/mcp"
IN_FOLDER = ["mcp", "--folder", "${workspaceFolder}"]
VSCODE = """\
// Shared with the team.
{
\t"servers": {
\t\t/* "lorehouse": { */
\t\t"other": {"url": "https://other.example//a,}", "key": "their-secret"} // Theirs.
\t},
\t"inputs": [],
}
"""
CODEX = """\
model = "large" # For now.

# Theirs.
[mcp_servers.other]
command = "other"

[profiles.quick]
model = "small"
"""


@pytest.fixture(autouse=True)
def _on_the_path(monkeypatch):
    monkeypatch.setattr("lorehouse.agents.setup.shutil.which", lambda name: f"/bin/{name}")


def apply(root, name, **options):
    return set_up_agent(root, CLIENTS[name], apply=True, **options)


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def contents(root):
    files = (x for x in root.rglob("*") if x.is_file() and ".git" not in x.parts)
    return {str(x.relative_to(root)): x.read_bytes() for x in files}


def entry(root, name):
    client = CLIENTS[name]
    parse = tomllib.loads if name == "codex" else jsonc.parse
    return parse((root / client.file).read_text("utf-8-sig"))[client.servers]["lorehouse"]


def is_kept_in(before, after):
    remaining = iter(after)
    return all(each in remaining for each in before)


def header(variable):
    return {"headers": {"Authorization": f"Bearer ${{{variable}}}"}}


@pytest.mark.parametrize(
    ("name", "local", "remote"),
    [
        ("claude", {"type": "stdio"}, {"type": "http", "url": URL, **header("LORE")}),
        ("codex", {"env_vars": ["LOREHOUSE_HOME"]}, {"url": URL, "bearer_token_env_var": "LORE"}),
        ("cursor", {"type": "stdio", "args": IN_FOLDER}, {"url": URL, **header("env:LORE")}),
        (
            "vscode",
            {"type": "stdio", "args": IN_FOLDER},
            {"type": "http", "url": URL, **header("env:LORE")},
        ),
        ("gemini", {}, {"httpUrl": URL, **header("LORE")}),
    ],
)
def test_each_client_gets_its_own_format_and_can_change_transport(tmp_path, name, local, remote):
    apply(tmp_path, name, url="https://lore.example/", token_env="LORE")
    assert entry(tmp_path, name) == remote

    apply(tmp_path, name)
    written = contents(tmp_path)

    assert entry(tmp_path, name) == {"command": "lorehouse", "args": ["mcp"], **local}
    assert {file.action for file in apply(tmp_path, name).files} == {"keep"}
    assert contents(tmp_path) == written
    assert name == "codex" or json.loads(written[CLIENTS[name].file])
    apply(tmp_path, name, url=URL, token_env="LORE")
    assert entry(tmp_path, name) == remote


def test_the_command_only_shows_until_told_to_apply_and_shows_no_one_elses_settings(shop, tmp_path):
    cli = Cli(tmp_path / "home", shop.path / "shop")
    write(shop.path, {".vscode/mcp.json": VSCODE})
    before = contents(shop.path)

    shown = cli.ok("setup-agent", "vscode").out

    assert "Would update .vscode/mcp.json" in shown and "their-secret" not in shown
    assert contents(shop.path) == before
    assert "Created AGENTS.md" in cli.ok("setup-agent", "vscode", "--apply").out
    assert entry(shop.path, "vscode")["command"] == "lorehouse"
    assert [*ClientName] == [*CLIENTS]


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(("name", "text"), [("vscode", VSCODE), ("codex", CODEX)])
def test_what_is_there_is_kept_to_the_byte(tmp_path, name, text, mark, newline):
    files = {CLIENTS[name].file: text, "AGENTS.md": "# Notes\n\nBe brief é"}
    write(tmp_path, {file: mark + each.replace("\n", newline) for file, each in files.items()})
    (tmp_path / CLIENTS[name].file).chmod(0o600)
    before = contents(tmp_path)

    apply(tmp_path, name)

    assert entry(tmp_path, name)["command"] == "lorehouse"
    assert (tmp_path / CLIENTS[name].file).stat().st_mode & 0o777 == 0o600
    for file, after in contents(tmp_path).items():
        assert is_kept_in(before[file], after) and b"lorehouse" in after
        assert after.count(b"\n") == after.count(newline.encode())


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "other" } }\n',
        'mcp_servers.other.command = "other"\nmodel = "large"\n',
        '[mcp_servers.other]\ncommand = "other"\n[tui]\n[mcp_servers.more]\ncommand = "more"',
        '[mcp_servers.other]\ncommand = "other"\n[mcp_servers.lorehouse.env]\nA = "b"\n',
    ],
)
def test_every_way_of_writing_a_toml_table_is_extended(tmp_path, text):
    write(tmp_path, {".codex/config.toml": text})

    apply(tmp_path, "codex")

    after = tomllib.loads((tmp_path / ".codex/config.toml").read_text())
    ours, before = after["mcp_servers"].pop("lorehouse"), tomllib.loads(text)
    assert ours.items() > before["mcp_servers"].pop("lorehouse", {}).items()
    assert ours["args"] == ["mcp"] and after == before


def test_an_old_block_is_replaced_in_place_and_each_client_is_pointed_to_it(tmp_path):
    old = "Above\n<!-- lorehouse:begin -->\nOld words\n<!-- lorehouse:end -->\nBelow\n"
    gemini = '{"context": {"fileName": "NOTES.md"}, "mcpServers": {"lorehouse": {"timeout": 5}}}'
    write(tmp_path, {"AGENTS.md": old, "CLAUDE.md": "Ours\n", ".gemini/settings.json": gemini})

    apply(tmp_path, "claude")
    apply(tmp_path, "gemini")

    now = contents(tmp_path)
    assert now["AGENTS.md"].startswith(b"Above\n<!--") and now["AGENTS.md"].endswith(b"->\nBelow\n")
    assert b"Old words" not in now["AGENTS.md"] and now["CLAUDE.md"] == b"Ours\n\n@AGENTS.md\n"
    assert json.loads(now[".gemini/settings.json"])["context"]["fileName"] == [
        "NOTES.md",
        "AGENTS.md",
    ]
    assert entry(tmp_path, "gemini")["timeout"] == 5


@pytest.mark.parametrize("text", ["Notes\r", "Notes\r\nMixed\n", "\ufeff"])
def test_the_block_is_found_again_whatever_the_line_endings(tmp_path, text):
    write(tmp_path, {"AGENTS.md": text})
    apply(tmp_path, "cursor")

    assert {file.action for file in apply(tmp_path, "cursor").files} == {"keep"}


def test_a_link_is_followed_only_within_the_project(shop, tmp_path):
    (shop.path / "CLAUDE.md").symlink_to("AGENTS.md")
    apply(shop.path, "claude")
    assert (shop.path / "CLAUDE.md").is_symlink()
    assert "@AGENTS.md" not in (shop.path / "AGENTS.md").read_text()

    (shop.path / ".cursor").symlink_to(tmp_path)
    with pytest.raises(InputError, match="leaves the project"):
        apply(shop.path, "cursor")


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({".mcp.json": '{"a": 1\n"b": 2}'}, {}, "cannot be parsed.*line 2"),
        ({".mcp.json": '{"a": 1, "a": 2}'}, {}, "appears twice"),
        ({".mcp.json": "[]"}, {}, "is not an object"),
        ({".mcp.json": '{"mcpServers": null}'}, {}, "`mcpServers` in .mcp.json is not an object"),
        ({"AGENTS.md": "<!-- lorehouse:begin -->\nMine\n"}, {}, "must have one"),
        ({"CLAUDE.md": "Notes".encode("utf-16")}, {}, "not UTF-8"),
        ({}, {"url": "https://ada:secret@lore.example"}, "no password"),
        ({}, {"url": f"{URL}?token=secret"}, "no password"),
        ({}, {"url": URL, "token_env": "lore_secret"}, "not the token"),
        ({}, {"token_env": "LORE"}, "goes with --url"),
    ],
)
def test_a_refusal_changes_nothing(tmp_path, files, options, message):
    write(tmp_path, files)
    before = contents(tmp_path)

    with pytest.raises(InputError, match=message) as refusal:
        apply(tmp_path, "claude", **options)

    assert contents(tmp_path) == before and "secret" not in str(refusal.value)


GAPS = st.sampled_from(["", " ", "\n  ", "\r\n", ' /* kept, "} */ ', " // kept, {\n"])


@given(st.data(), st.lists(st.sampled_from("abc"), unique=True), st.booleans())
@settings(max_examples=80, derandomize=True, deadline=None)
def test_an_edit_of_jsonc_changes_one_key_and_keeps_the_comments(data, keys, has_last_comma):
    pairs = [f'{data.draw(GAPS)}"{key}": "//,}}"{data.draw(GAPS)}' for key in keys]
    text = f"{{{','.join(pairs)}{',' * (has_last_comma and bool(keys))}{data.draw(GAPS)}}}"
    before = dict.fromkeys(keys, "//,}")

    added = jsonc.put(text, ["b", "new"] if "b" not in keys else ["b"], [1])

    assert jsonc.parse(added) == before | {"b": [1] if "b" in keys else {"new": [1]}}
    removed = jsonc.remove(added, ["b"])
    assert jsonc.parse(removed) == {key: before[key] for key in keys if key != "b"}
    assert removed.count("kept") == text.count("kept")
