import pytest

from warehouse.graph.extraction import extract
from warehouse.graph.languages import language_of


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.c", '#include "a.h"'),
        ("a.c", "MY_API unsigned long count(void) { return 0; }\nMY_API size_t size(void);\n"),
        ("a.cc", "class A { int x GUARDED_BY(lock); };\n"),
        ("a.ts", "interface A {\n  (x: A): A\n  <T>(x: T): T\n}\n"),
    ],
)
def test_what_parses_once_patched_is_no_syntax_error(path, text):
    assert extract(language_of(path), text).problem is None


def test_a_syntax_error_is_reported_with_its_line():
    assert extract(language_of("a.c"), "int x;\nint f( {\n").problem == "syntax error at line 2"


@pytest.mark.parametrize(
    ("path", "text", "signature"),
    [
        ("a.ts", "class A {\n  @Input()\n  size: number\n}", "size: number"),
        ("A.java", "interface A {\n  @Deprecated\n  int size();\n}", "int size()"),
        ("a.cs", "interface A {\n  [Obsolete]\n  int size();\n}", "int size()"),
    ],
)
def test_a_signature_without_a_body_skips_annotations(path, text, signature):
    assert extract(language_of(path), text).definitions[-1].signature == signature


def test_a_comment_that_opens_a_body_is_no_part_of_the_signature():
    text = "def push(self) -> None:  # noqa\n    # First this.\n    return\n"
    assert extract(language_of("a.py"), text).definitions[-1].signature == "def push(self) -> None"
