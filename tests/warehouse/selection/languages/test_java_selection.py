import pytest

from tests.support.choosing import ALL, Project

MAIN, TEST = "src/main/java/shop/", "src/test/java/shop/"
SOURCES = {
    "Sums": """
        public class Sums {
            static final int RATE = 2;
            static int total(int a, int b) { return a + b; }
            static int taxed(int a) { return a * RATE; }
        }
    """,
    "Cart": """
        public class Cart {
            int count() { return 1; }
            @Override public String toString() { return "cart"; }
        }
    """,
    "Codes": """
        public class Codes {
            static { fill(); }
            private static void fill() { int x = 4; }
            static int first() { return 0; }
        }
    """,
    "Size": "public enum Size { SMALL, LARGE }",
    "Job": "public class Job implements Runnable {\n public void run() { int x = 5; }\n}",
    "Plugin": "public class Plugin {\n void start() { int x = 6; }\n}",
    "Driver": "public class Driver {\n void open() { int x = 7; }\n}",
    "Db": "class Db {\n static int open() { return 8; }\n static int ping() { return 9; }\n}",
}
TESTS = {
    "ShopTest": """
        class ShopTest {
            @Test void compiles() {}
            @Test void totals() { Sums.total(1, 2); }
            @Test void taxes() { Sums.taxed(1); }
            @Test void counts() { new Cart().count(); }
            @Test void prints() { String.valueOf(new Cart()); }
            @Test void codes() { Codes.first(); }
            @Test void sizes() { Size.LARGE.ordinal(); }
            @Test void runs() { new Job().run(); }
            @Test void threads() { new Thread(new Job()).start(); }
            @Test void loads() { Class.forName("shop.Plugin"); }
        }
    """,
    "BaseTest": """
        abstract class BaseTest {
            @BeforeEach void open() { Db.open(); }
            @Test void pings() { Db.ping(); }
        }
    """,
    "HeirTest": "class HeirTest extends BaseTest {}",
}
FILES = {
    "src/main/resources/META-INF/services/java.sql.Driver": "shop.Driver\n",
    "src/test/resources/logback.xml": "<a/>\n",
    **{f"{MAIN}{name}.java": f"package shop;\n{text}" for name, text in SOURCES.items()},
    **{f"{TEST}{name}.java": f"package shop;\n{text}" for name, text in TESTS.items()},
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("java"), FILES)


def short(ids):
    return {each.rpartition("::")[2].removeprefix(TEST) for each in ids}


CASES = {
    "a method": ("Sums", "a + b", "a - b", "totals"),
    "a constant": ("Sums", "= 2", "= 3", "taxes"),
    "a new overload": (
        "Sums",
        "static int t",
        "static void total() {}\nstatic int t",
        "totals taxes",
    ),
    "an instance method": ("Cart", "1", "2", "counts"),
    "toString": ("Cart", '"cart"', '"x"', "counts prints"),
    "a new override": ("Cart", "int", "public int hashCode() { return 1; }\nint", "counts prints"),
    "a static initialiser": ("Codes", "4", "5", "codes"),
    "the order of an enum": ("Size", "SMALL, LARGE", "LARGE, SMALL", "sizes"),
    "a method that a library calls": ("Job", "5", "6", "runs threads"),
    "a class loaded by name": ("Plugin", "6", "7", "loads"),
    "inherited set-up": ("Db", "8", "0", "BaseTest.java HeirTest.java"),
    "an inherited test": ("Db", "9", "0", "pings HeirTest.java"),
}


@pytest.mark.parametrize(("name", "old", "new", "names"), CASES.values(), ids=CASES)
def test_an_edit_selects_the_tests_that_it_can_affect(project, name, old, new, names):
    selected = short(project.selected(f"{MAIN}{name}.java", old, new))
    # One more test, the nearest, is there to have the change compiled.
    assert set(names.split()) <= selected
    assert len(selected - set(names.split())) <= 1


def test_comments_select_nothing_and_a_new_test_only_itself(project):
    path = f"{TEST}ShopTest.java"

    assert project.selected(f"{MAIN}Sums.java", "static", "/** Doc. */ static") == set()
    assert project.selected(path, "@Test", "@Test void b() {}\n@Test") == {f"{path}::ShopTest::b"}


def test_a_test_resource_selects_its_module(project):
    selected = project.selected("src/test/resources/logback.xml", "a", "b")

    assert short(selected) == {f"{name}.java" for name in TESTS}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("pom.xml", None, "<project/>"),
        ("src/main/resources/notes.md", None, "a"),
        (f"{MAIN}Driver.java", "7", "8"),
    ],
)
def test_what_the_platform_finds_by_itself_selects_everything(project, path, old, new):
    assert project.selected(path, old, new) == ALL
