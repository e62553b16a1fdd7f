import re
from collections import Counter
from itertools import pairwise
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from docs.generate import DOCS, EXAMPLE, PAGES, commands
from docs.settings_page import settings_page, tables
from tests.support.cli import ROOT
from tests.support.samples import SHOP


@pytest.mark.parametrize("file", PAGES)
def test_the_reference_pages_are_current(file):
    assert (DOCS / file).read_text() == PAGES[file](), "run `make docs`"


def test_every_command_argument_and_option_has_help():
    for words, command in commands():
        assert command.help, words
        assert [each.name for each in command.params if not each.help] == [], words


def test_every_setting_has_a_description():
    for table in tables():
        assert table.about, table.title
        assert [key.name for key in table.keys if not key.meaning] == [], table.title


def test_every_variable_that_the_code_reads_by_name_is_listed():
    packages = ("lorehouse", "pipelines", "connectors", "warehouse")
    code = "".join(x.read_text() for each in packages for x in (ROOT / each).rglob("*.py"))
    read = re.findall(r'(?:(?:environ|variables)\.get\(|envvar=)"([A-Z_]+)"', code)
    assert "LOREHOUSE_HOME" in read
    assert set(read) - set(re.findall(r"`(\w+)`", settings_page())) == set()


def test_the_sql_example_runs(cli, indexed):
    indexed(SHOP)
    assert cli.rows(EXAMPLE)[0] == ("shop/billing.py", "charge_card", 3)


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert listed >= {page.name for page in DOCS.glob("*.md")}


def anchors_and_links(page):
    """Anchors are made from headings as GitHub makes them."""
    tokens = MarkdownIt().enable("table").parse(page.read_text())
    anchors, links, seen = set(), [], Counter()
    for before, token in pairwise(tokens):
        parts = token.children or []
        links += [x.attrs[key] for x in parts for key in ("href", "src") if key in x.attrs]
        if before.type == "heading_open":
            title = "".join(each.content for each in parts).lower()
            anchor = re.sub(r"[^\w -]", "", title).replace(" ", "-")
            anchors.add(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
            seen[anchor] += 1
    return anchors, links


def test_every_relative_link_and_anchor_resolves():
    pages = {page: anchors_and_links(page) for page in [ROOT / "README.md", *DOCS.glob("*.md")]}
    relative = [(page, x) for page, (_, links) in pages.items() for x in links if ":" not in x]

    def resolves(page, link):
        path, _, anchor = unquote(link).partition("#")
        target = (page.parent / path).resolve() if path else page
        if not anchor or not target.exists():
            return target.exists()
        return anchor in (pages.get(target) or anchors_and_links(target))[0]

    assert any("#" in link for _, link in relative)
    assert [f"{page.name}: {link}" for page, link in relative if not resolves(page, link)] == []


def test_every_command_that_a_message_or_page_names_exists():
    known = dict(commands())
    groups = {words.split()[0] for words in known if " " in words}
    packages = ("lorehouse", "pipelines", "connectors", "warehouse")
    files = [*DOCS.glob("*.md"), *(x for each in packages for x in (ROOT / each).rglob("*.py"))]
    text = "".join(each.read_text() for each in files)
    found = re.findall(r"`lorehouse ([a-z][a-z-]*)( [a-z][a-z-]*)?", text)
    named = {first + second if first in groups else first for first, second in found}
    assert "memory status" in named
    assert named - known.keys() == set()
