import pytest

from connectors.git.urls import has_credentials, is_url


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("https://git.test/a.git", True),
        ("file:///srv/a", True),
        ("git@git.test:a/b.git", True),
        ("git.test:a", True),
        (".", False),
        ("a/b", False),
        ("/srv/a:b", False),
        ("./a:b", False),
    ],
)
def test_urls_are_told_from_paths(location, expected):
    assert is_url(location) is expected


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://ada:pass@git.test/a.git", True),
        ("HTTP://:pass@git.test/a.git", True),
        ("https://" + "gh" + "p_" + "a1B2" * 9 + "@git.test/a.git", True),
        ("https://" + "3f9a" * 10 + "@git.test/a.git", True),
        ("https://ada@git.test/a.git", False),
        ("https://git.test:8443/a@b.git", False),
        ("ssh://git@git.test/a.git", False),
        ("git@git.test:a.git", False),
    ],
)
def test_passwords_and_tokens_in_a_url_are_noticed(url, expected):
    assert has_credentials(url) is expected
