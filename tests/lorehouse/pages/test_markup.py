import re
from html import unescape

import pytest

from lorehouse.pages import markup


def test_only_http_and_https_become_links():
    assert markup.web_url("HTTPS://a.example/x?y#z")
    for address in ("javascript:a", " https://a", "data:text/html,a", "//a", "file:///a", "", None):
        assert markup.web_url(address) is None


def test_an_answer_has_lists_code_and_citations_and_nothing_else():
    text = "See `a[1]` [1] [2] ![x](//a) <b>:\n- one\n\n````py\n```\n<i>[1]\n````"
    assert markup.answer(text, 1) == (
        '<p>See <code>a[1]</code> <a class="cite" href="#source-1" aria-label="Source 1">1</a>'
        " [2] ![x](//a) &lt;b&gt;:</p><ul><li>one</li></ul>"
        '<pre tabindex="0">```\n&lt;i&gt;[1]\n</pre>'
    )


@pytest.mark.parametrize("path", ["a.py", "a.php", "a.rst", "unknown"])
def test_colouring_keeps_every_line_as_it_is(path):
    code = '\ndef f(a):\n\t"""<b>\n\n\x0c界"""\nreturn a < 1 && "'
    lines = [unescape(re.sub("</?span[^>]*>", "", x)) for x in markup.highlighted(code, path)]
    assert lines == code.split("\n")
