import pytest

from warehouse.repos.owners import CodeOwners

GITHUB = """\
# Everything else.
*                @org/all
*.js             @web  dev@example.com  # Scripts.
/build/logs/     @ops
docs/*           @writers
apps/            @apps
/apps/free
my\\ notes.txt   @me
"""


@pytest.mark.parametrize(
    ("path", "owners"),
    [
        ("main.py", ["@org/all"]),
        ("src/a.js", ["@web", "dev@example.com"]),
        ("build/logs/deep/a.js", ["@ops"]),
        ("docs/start.md", ["@writers"]),
        ("docs/deep/start.md", ["@org/all"]),
        ("src/apps/a.py", ["@apps"]),
        ("apps/free/a.py", []),
        ("my notes.txt", ["@me"]),
    ],
)
def test_the_last_matching_rule_wins(path, owners):
    assert CodeOwners(GITHUB).of(path) == owners


def test_each_gitlab_section_adds_its_owners():
    owners = CodeOwners("* @all\n[Docs][2] @writers\n*.md\nREADME.md @lead\n")
    assert owners.of("a.md") == ["@all", "@writers"]
    assert owners.of("README.md") == ["@all", "@lead"]
