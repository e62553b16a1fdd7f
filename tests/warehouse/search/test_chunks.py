import random

import pytest

from warehouse.search.chunks import MAX_CHARACTERS, Chunk, Span, chunk_file


def body(lines, indent="    "):
    return f"{indent}total = total + compute_something(1)\n" * lines


def names(path, text):
    return [(chunk.start_line, chunk.name) for chunk in chunk_file(path, text, [])]


def test_a_function_takes_the_comment_above_it():
    text = f"import os\n\n# Adds things up.\ndef add():\n{body(10)}\ndef sub():\n{body(10)}"
    outline = [Span("add", "function", 4, 14), Span("sub", "function", 16, 26)]

    assert chunk_file("a.py", text, outline) == [
        Chunk(1, 1, "text", ""),
        Chunk(3, 14, "function", "add"),
        Chunk(16, 26, "function", "sub"),
    ]


def test_a_class_is_cut_by_method_and_its_closing_brace_is_not_left_alone():
    text = f"class Cart {{\n  int size;\n  void add() {{\n{body(10)}  }}\n}}\n"
    outline = [
        Span("Cart", "class", 1, 15),
        Span("Cart.size", "field", 2, 2),
        Span("Cart.add", "method", 3, 14),
    ]

    assert chunk_file("Cart.java", text, outline) == [
        Chunk(1, 2, "class", "Cart"),
        Chunk(3, 15, "method", "Cart.add"),
    ]


def test_a_nested_function_stays_in_its_parent():
    text = f"def outer():\n    def inner():\n{body(10, ' ' * 8)}    return inner\n"
    outline = [Span("outer", "function", 1, 13), Span("outer.inner", "function", 2, 12)]

    assert chunk_file("a.py", text, outline) == [Chunk(1, 13, "function", "outer")]


def test_tiny_neighbours_share_a_chunk_and_keep_their_names():
    outline = [Span("a", "function", 1, 1), Span("b", "function", 2, 2)]

    assert chunk_file("a.py", "def a(): ...\ndef b(): ...\n", outline) == [
        Chunk(1, 2, "function", "a, b")
    ]


def test_a_huge_function_is_cut_at_blank_lines():
    text = "def big():\n" + f"{body(9)}\n" * 30
    chunks = chunk_file("a.py", text, [Span("big", "function", 1, 300)])

    assert len(chunks) > 3
    assert {chunk.name for chunk in chunks} == {"big"}
    assert all(text.split("\n")[chunk.end_line] == "" for chunk in chunks)


def test_markdown_is_cut_at_headings_but_not_in_code_or_front_matter():
    text = (
        "---\ntitle: x\n---\n# Guide\nHello.\n## Install ##\n```sh\n# a comment\n```\n\n"
        "Usage\n-----\nRun it.\n"
    )

    assert names("a.md", text) == [
        (1, ""),
        (4, "Guide"),
        (6, "Guide > Install"),
        (11, "Guide > Usage"),
    ]


def test_a_heading_without_prose_joins_its_first_subsection():
    assert names("a.md", "# Guide\n\n## Install\nRun it.\n") == [(1, "Guide > Install")]


@pytest.mark.parametrize("path", ["a.rst", "docs/a.txt"])
def test_restructured_text_is_cut_at_headings_with_their_link_targets(path):
    text = (
        "=====\nGuide\n=====\n\nHello.\n\n.. _install:\n\nInstall\n=======\n\nRun.\n\n----\n\nOn."
    )

    assert names(path, text) == [(1, "Guide"), (7, "Guide > Install")]


def test_only_a_line_feed_ends_a_line():
    assert chunk_file("a.cfg", "a\x0cb\u2028c\rd\ne", []) == [Chunk(1, 2, "text", "")]


def test_deep_nesting_needs_no_recursion():
    depth = 10_000
    text = "class A {\n" * depth + "}\n" * depth
    outline = [Span("A", "class", at + 1, 2 * depth - at) for at in range(depth)]

    assert chunk_file("A.java", text, outline)[-1].end_line == 2 * depth


LINES = ["", "  ", "# Title", "===", "---", "```", "}", "// note", "word " * 30, "x" * 3_000]


@pytest.mark.parametrize("seed", range(20))
def test_every_written_line_is_in_exactly_one_bounded_chunk(seed):
    rng = random.Random(seed)
    for path in ["a.py", "a.md", "a.rst", "a.log"] * 5:
        lines = rng.choices(LINES, weights=[5] * 9 + [1], k=rng.randint(1, 200))
        starts = sorted(rng.randint(1, len(lines)) for _ in range(30 if path == "a.py" else 0))
        outline = [
            Span(f"s{start}", rng.choice(["class", "function"]), start, start + rng.randint(0, 40))
            for start in starts
        ]

        chunks = chunk_file(path, "\n".join(lines), outline)

        covered = [at for chunk in chunks for at in range(chunk.start_line, chunk.end_line + 1)]
        assert covered == sorted(set(covered))
        assert {at for at, line in enumerate(lines, 1) if line.strip()} <= set(covered)
        for first, last, *_ in chunks:
            assert lines[first - 1].strip() and lines[last - 1].strip()
            assert first == last or len("\n".join(lines[first - 1 : last])) <= MAX_CHARACTERS
