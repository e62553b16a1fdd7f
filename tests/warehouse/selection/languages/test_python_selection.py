import pytest

from tests.support.choosing import ALL, Project

FILES = {
    "README.md": "# Shop\n",
    "pyproject.toml": "[project]\nname = 'shop'\n",
    "shop/__init__.py": "from shop.prices import total\n",
    "shop/prices.py": '''
        RATE = 2

        def total(amount, fee=0):
            """With tax."""
            return amount * RATE + fee

        def discount(amount):
            return amount - 1
    ''',
    "shop/printing.py": """
        class Printer:
            def show(self, kind):
                return getattr(self, f"show_{kind}")()

            def show_text(self):
                return "text"
    """,
    "shop/plugin.py": "def greet():\n    return 'hi'\n",
    "tests/data/order.json": "{}\n",
    "tests/conftest.py": """
        import pytest
        from shop.prices import discount

        @pytest.fixture
        def cheap():
            return discount(5)
    """,
    "tests/test_prices.py": """
        import shop

        def test_total():
            assert shop.total(1) == 2

        def test_cheap(cheap):
            assert cheap == 4
    """,
    "tests/test_other.py": """
        from importlib import import_module
        from shop.printing import Printer

        class Shared:
            def test_show(self):
                assert Printer().show("text")

        class TestPrinter(Shared):
            def test_order(self):
                assert open("tests/data/order.json")

        def test_plugin():
            assert getattr(import_module("shop.plugin"), "greet")()
    """,
}
PRICES, OTHER = "tests/test_prices.py", "tests/test_other.py"
TOTAL, SHOW = f"{PRICES}::test_total", f"{OTHER}::TestPrinter::test_show"
CASES = {
    "a comment": ("shop/prices.py", "RATE = 2", "RATE = (2)  # Tax.", set()),
    "a docstring": ("shop/prices.py", "With tax", "Tax included", set()),
    "prose": ("README.md", "Shop", "Store", set()),
    "a statement": ("shop/prices.py", "+ fee", "- fee", {TOTAL}),
    "through a fixture": ("shop/prices.py", "- 1", "- 2", {f"{PRICES}::test_cheap"}),
    "a built name, in an inherited test": ("shop/printing.py", '"text"', '""', {SHOW}),
    "a plug-in": ("shop/plugin.py", "hi", "ho", {f"{OTHER}::test_plugin"}),
    "a data file": ("tests/data/order.json", "{}", "[]", {f"{OTHER}::TestPrinter::test_order"}),
    "an edited test": (PRICES, "== 2", "== 3", {TOTAL}),
    "a new test file": ("tests/test_new.py", None, "def test_a(): ...\n", {"tests/test_new.py"}),
    "a removed test": (PRICES, "def test_total():\n    assert shop.total(1) == 2\n", "", set()),
    "a removed file of tests": (PRICES, "", None, set()),
    "a broken import": ("shop/prices.py", "def total", "def sum_up", {PRICES, OTHER}),
    "what Python cannot compile": ("shop/printing.py", "class", "return\nclass", {OTHER}),
    "what may stop a class from being made": (
        "shop/printing.py",
        "class Printer:",
        "class Printer:\n    __slots__ = 1",
        {OTHER},
    ),
    "configuration": ("pyproject.toml", "shop", "store", ALL),
    "an unknown kind of file": ("shop/model.bin", None, "1", ALL),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("python"), FILES)


@pytest.mark.parametrize(("path", "old", "new", "tests"), CASES.values(), ids=CASES)
def test_a_change_selects_the_tests_that_it_can_affect(project, path, old, new, tests):
    assert project.selected(path, old, new) == tests


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("shop/prices.py", "RATE = 2", "RATE = 3"),
        ("shop/prices.py", "fee=0", "fee=1"),
        ("shop/__init__.py", "import total", "import discount as total"),
    ],
)
def test_a_binding_selects_its_users(project, path, old, new):
    selected = project.selected(path, old, new)

    assert TOTAL in selected
    assert selected.isdisjoint({PRICES, OTHER})


def test_a_file_that_runs_whole_is_as_near_as_its_nearest_test(tmp_path):
    files = {
        "flags.py": "def flag():\n    return 1\n",
        "boot.py": "from flags import flag\nassert flag()\n",
        "test_any.py": "import boot\ndef test_any(): ...\n",
        "test_flag.py": "import boot, flags\ndef test_flag():\n    assert flags.flag()\n",
    }
    selection = Project(tmp_path, files).selection("flags.py", "1", "0")

    assert [test.id for test in selection.tests] == ["test_flag.py", "test_any.py"]
