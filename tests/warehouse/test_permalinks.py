import pytest

from warehouse.permalinks import permalink, web_url

GITHUB = "https://github.com/acme/shop"
GITLAB = "https://gitlab.com/acme/web/shop"


@pytest.mark.parametrize(
    ("remote", "expected"),
    [
        ("https://github.com/acme/shop.git", GITHUB),
        ("https://GitHub.com/acme/shop/", GITHUB),
        ("https://ada:pass@github.com/acme/shop.git?a=b#c", GITHUB),
        ("git@github.com:acme/shop.git", GITHUB),
        ("github.com:/acme/shop", GITHUB),
        ("git@github.com-work:acme/shop.git", GITHUB),
        ("git://github.com/acme/shop.git", GITHUB),
        ("ssh://git@ssh.github.com:443/acme/shop.git", GITHUB),
        ("git@gitlab.com:acme/web/shop.git", GITLAB),
        ("ssh://git@gitlab.acme.test:2222/web/shop.git", "https://gitlab.acme.test/web/shop"),
        ("http://gitlab.acme.test:8080/web/shop.git", "http://gitlab.acme.test:8080/web/shop"),
        ("git@github.acme.test:web/shop.git", "https://github.acme.test/web/shop"),
    ],
)
def test_a_remote_leads_to_its_project_page(remote, expected):
    assert web_url(remote) == expected


@pytest.mark.parametrize(
    "remote",
    [
        "",
        "/srv/github.com/acme/shop",
        "file://github.com/acme/shop",
        "https://git.acme.test/github/shop.git",
        "https://github.com/acme",
        "https://github.com:port/acme/shop",
        "https://[github/acme/shop",
        "github-work:acme/shop",
    ],
)
def test_no_address_is_guessed_for_other_remotes(remote):
    assert web_url(remote) is None


@pytest.mark.parametrize(
    ("project", "path", "last_line", "expected"),
    [
        (GITHUB, "src/a.py", 9, "/blob/abc/src/a.py#L3-L9"),
        (GITHUB, "src/a.py", 3, "/blob/abc/src/a.py#L3"),
        (GITLAB, "src/a.py", 9, "/-/blob/abc/src/a.py#L3-9"),
        (GITHUB, "README.MD", 9, "/blob/abc/README.MD?plain=1#L3-L9"),
        (GITLAB, "a.rst", 3, "/-/blob/abc/a.rst?plain=1#L3"),
        (GITHUB, "a b/é#?%.py", 3, "/blob/abc/a%20b/%C3%A9%23%3F%25.py#L3"),
        (GITHUB, "caf\\xe9.py", 3, "/blob/abc/caf%E9.py#L3"),
        ("https://github.com/gitlab/shop", "a.py", 9, "/blob/abc/a.py#L3-L9"),
    ],
)
def test_a_permalink_opens_the_cited_lines(project, path, last_line, expected):
    assert permalink(project, "abc", path, 3, last_line) == project + expected


def test_there_is_no_permalink_without_a_project_page():
    assert permalink(None, "abc", "a.py", 1, 2) is None
