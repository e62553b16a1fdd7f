"""What no edge leads to: doctests, other processes, docstrings, and tests by other names."""

import pytest

from tests.support.choosing import Project

PRICES = '''
    """Prices."""

    def total(amount):
        """With tax.

        >>> total(1)
        2
        """
        return amount * 2

    def discount(amount):
        """Takes one off."""
        return amount - 1

    def unused():
        """Nobody asks."""
        return 0
'''
UNRELATED = {"tests/test_unrelated.py": "def test_nothing():\n    assert True\n"}
GUIDE = "Use it:\n\n>>> from shop.prices import discount\n>>> discount(2)\n1\n"
SHOP = {"shop/__init__.py": "", "shop/prices.py": PRICES, **UNRELATED}
STATEMENT = ("shop/prices.py", "amount - 1", "amount - 2")
EXAMPLE = ("shop/prices.py", ">>> total(1)", ">>> total(2)")
COMMENT = ("shop/prices.py", "amount - 1", "amount - 1  # Once.")


def project_of(files):
    @pytest.fixture(scope="module")
    def project(tmp_path_factory):
        return Project(tmp_path_factory.mktemp("python"), SHOP | files)

    return project


def cases(**named):
    return pytest.mark.parametrize(("edit", "tests"), named.values(), ids=named)


with_doctests = project_of(
    {
        "pytest.ini": "[pytest]\naddopts = --doctest-modules --doctest-glob=*.rst\n",
        "docs/guide.rst": GUIDE,
        "docs/prose.rst": "No examples.\n",
        "README.md": GUIDE,
        "web/app.js": "export const half = (n) => n >>> 1;\n",
        "tests/test_example.txt": GUIDE,
    }
)
DOCTESTS = {"shop/prices.py", "docs/guide.rst"}


@cases(
    a_statement=(STATEMENT, DOCTESTS),
    a_comment=(COMMENT, set()),
    prose_in_a_file=(("docs/prose.rst", "No", "Few"), set()),
    an_example=(EXAMPLE, DOCTESTS),
    an_example_in_a_file=(("docs/guide.rst", "(2)", "(3)"), DOCTESTS),
    an_expected_output=(("docs/guide.rst", "\n1", "\n2"), DOCTESTS),
    prose_beside_an_example=(("docs/guide.rst", "Use it", "Try it"), set()),
    a_file_that_no_glob_names=(("README.md", "(2)", "(3)"), set()),
    a_new_file=(("docs/more.rst", None, GUIDE), {*DOCTESTS, "docs/more.rst"}),
    a_removed_file=(("docs/guide.rst", "", None), {"shop/prices.py"}),
    a_new_module=(("shop/more.py", None, '"""\n>>> 1\n2\n"""\n'), {*DOCTESTS, "shop/more.py"}),
    a_new_function=(
        ("shop/__init__.py", "", 'def one():\n    """\n    >>> one()\n    1\n    """\n'),
        {*DOCTESTS, "shop/__init__.py"},
    ),
)
def test_doctests_that_pytest_collects_are_selected(with_doctests, edit, tests):
    assert with_doctests.selected(*edit) == tests


with_own_doctests = project_of(
    {
        "pytest.ini": "[pytest]\ndoctest_optionflags = ELLIPSIS\n",
        "docs/guide.rst": GUIDE,
        "tests/test_example.txt": GUIDE,
        "tests/test_docs.py": """
            import doctest
            from shop import prices

            def test_module():
                assert not doctest.testmod(prices).failed

            def test_other():
                assert True
        """,
    }
)
RUNS_THEM = "tests/test_docs.py::test_module"


@cases(
    a_statement=(STATEMENT, {RUNS_THEM, "tests/test_example.txt"}),
    an_example=(EXAMPLE, {RUNS_THEM, "tests/test_example.txt", "shop/prices.py"}),
    an_example_in_a_file=(("docs/guide.rst", "(2)", "(3)"), {RUNS_THEM, "tests/test_example.txt"}),
    a_comment=(COMMENT, set()),
)
def test_a_test_that_runs_doctests_is_selected(with_own_doctests, edit, tests):
    assert with_own_doctests.selected(*edit) == tests


with_processes = project_of(
    {
        "shop/tools.py": """
            import subprocess
            import sys

            def revision():
                return subprocess.check_output(["git", "rev-parse", "HEAD"])

            def spawn():
                return subprocess.call([sys.executable, "-m", "shop"])
        """,
        "tests/conftest.py": """
            import subprocess
            import pytest

            @pytest.fixture
            def server():
                return subprocess.Popen(["serve"])
        """,
        "tests/test_cli.py": """
            import asyncio
            import os
            from subprocess import run as start
            from shop import tools

            def command(*words):
                return start(words)

            def test_helper():
                assert command("till")

            def test_fixture(server):
                assert server

            def test_shell():
                assert os.system("till") == 0

            async def test_awaited():
                assert await asyncio.create_subprocess_shell("till")

            def test_pytester(pytester):
                assert pytester.runpytest_subprocess()

            def test_product_starts_python():
                assert tools.spawn() == 0

            def test_product_starts_git():
                assert tools.revision()
        """,
    }
)
STARTING = {
    f"tests/test_cli.py::test_{name}"
    for name in ("helper", "fixture", "shell", "awaited", "pytester", "product_starts_python")
}


@cases(
    a_statement=(STATEMENT, STARTING),
    a_comment=(COMMENT, set()),
    another_test=(
        ("tests/test_unrelated.py", "True", "1"),
        {"tests/test_unrelated.py::test_nothing"},
    ),
)
def test_any_source_selects_the_tests_that_start_a_process(with_processes, edit, tests):
    assert with_processes.selected(*edit) == tests


with_readers = project_of(
    {
        "shop/commands.py": '''
            """Usage: till."""

            class Command:
                def usage(self):
                    return self.__doc__

            class Pay(Command):
                """Pays."""

            def refund():
                """Gives back."""

            def banner():
                return __doc__

            def describe(command):
                return command.__doc__
        ''',
        "tests/test_help.py": """
            import inspect
            from shop import commands, prices

            def test_attribute():
                assert "off" in prices.discount.__doc__

            def test_getdoc():
                function = prices.total
                assert "tax" in inspect.getdoc(function)

            def test_module():
                assert commands.banner()

            def test_inherited():
                assert commands.Pay().usage()

            def test_handed_over():
                assert commands.describe(commands.refund)
        """,
    }
)


@pytest.mark.parametrize(
    ("edit", "reader"),
    [
        (("shop/prices.py", "one off", "1"), "test_attribute"),
        (("shop/prices.py", "With tax", "Gross"), "test_getdoc"),
        (("shop/commands.py", "Usage", "Use"), "test_module"),
        (("shop/commands.py", "Pays", "Settles"), "test_inherited"),
        (("shop/commands.py", "Gives", "Pays"), "test_handed_over"),
    ],
)
def test_a_docstring_selects_the_test_that_reads_it(with_readers, edit, reader):
    assert with_readers.selected(*edit) == {f"tests/test_help.py::{reader}"}


def test_a_docstring_that_nothing_reads_selects_nothing(with_readers):
    assert with_readers.selected("shop/prices.py", "Nobody", "No one") == set()


CHECK = """
    from shop.prices import discount, total

    def test_discount():
        assert discount(2) == 1

    def test_total():
        assert total(1) == 2
"""
PATTERNS = {
    "pytest.ini": "[pytest]\npython_files =\n    check_*.py\n    specs/*.py\n",
    "setup.cfg": "[tool:pytest]\npython_files: check_*.py specs/*.py\n",
    "pyproject.toml": """
        [tool.pytest.ini_options]
          python_files = [
            "[bc]heck_*.py",  # Not helpers.py
            "specs/*.py",
          ]
    """,
}


@pytest.mark.parametrize("settings", PATTERNS)
def test_files_that_python_files_names_are_tests(tmp_path, settings):
    checks = ["shop/check_prices.py", "shop/specs/prices.py"]
    files = dict.fromkeys([*checks, "shop/helpers.py"], CHECK)
    project = Project(tmp_path, SHOP | files | {settings: PATTERNS[settings]})

    assert project.selected(*STATEMENT) == {f"{path}::test_discount" for path in checks}
    assert project.selected(checks[0], "== 2", "== 3") == {f"{checks[0]}::test_total"}
    assert project.selected("shop/check_new.py", None, CHECK) == {"shop/check_new.py"}
    assert project.selected("shop/prices.py", "def total", "def gross") == set(checks)
