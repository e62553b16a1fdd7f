import pytest

from tests.support.choosing import ALL, Project


def go_tests(package, imports="", **bodies):
    functions = (f"func {name}(t *testing.T) {{ {body} }}\n" for name, body in bodies.items())
    return f'package {package}\nimport "testing"\n{imports}\n{"".join(functions)}'


FILES = {
    "go.mod": "module example.com/shop\n",
    "cart/cart.go": """
        package cart

        import "strings"

        const (
            Small = iota
            Large
        )

        var limit = 3
        var table = build()

        type Cart struct{ n int }
        type Bag struct{}
        type Sizer interface{ size() int }

        func build() []int { return []int{1} }
        func Total(a, b int) int { return a + b }
        func Limit() int { return limit }
        func Shout(s string) string { return strings.ToUpper(s) }
        func Measure(s Sizer) int { return s.size() }
        func (Bag) size() int { return 7 }
    """,
    "cart/methods.go": """
        package cart

        func (c Cart) size() int { return 5 }
        func (c Cart) Count() int { return c.n }
        func (c Cart) String() string { return "cart" }
    """,
    "cart/cart_test.go": go_tests(
        "cart",
        'import "fmt"',
        TestTotal='t.Run("sum", func(t *testing.T) { Total(1, 2) })',
        TestLimit="Limit()",
        TestLarge="_ = Large",
        TestCount="Cart{}.Count()",
        TestPrint="fmt.Sprint(Cart{})",
        TestBlue="fmt.Sprint(Blue)",
        TestBag="Measure(Bag{})",
    ),
    "cart/example_test.go": 'package cart\nfunc ExampleShout() {\n Shout("a")\n // Output: A\n}\n',
    "cart/colour.go": """
        package cart

        type Colour int

        const (
            Red Colour = iota
            Blue
        )

        func (Colour) String() string { return "colour" }
    """,
    "cart/testdata/prices.txt": "1\n",
    "post/post.go": """
        package post

        import (
            "embed"
            _ "example.com/shop/cart"
        )

        //go:embed letters
        var letters embed.FS

        func init() { register() }
        func register() { println(1) }
        func unused() int { return 2 }
    """,
    "post/letters/README.md": "Dear\n",
    "post/post_test.go": go_tests("post", TestPost=""),
    "db/db.go": "package db\nfunc Open() int { return 1 }\n",
    "db/main_test.go": 'package db\nimport "testing"\nfunc TestMain(m *testing.M) { Open() }\n',
    "db/db_test.go": go_tests("db", TestQuery=""),
}
CART = "cart/cart_test.go cart/example_test.go"
IMPORTERS = f"{CART} post/post_test.go"
COMPILES = "TestBag"  # The package's first test.


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("go"), FILES)


CASES = {
    "a function under a subtest": ("cart/cart.go", "a + b", "a - b", f"TestTotal {COMPILES}"),
    "a variable": ("cart/cart.go", "limit = 3", "limit = 4", f"TestLimit {COMPILES}"),
    "a comment": ("cart/cart.go", "func Total", "// Total adds.\nfunc Total", ""),
    "a method": ("cart/methods.go", "c.n }", "-c.n }", f"TestCount {COMPILES}"),
    "what fmt calls": ("cart/methods.go", '"cart"', '"x"', f"TestCount TestPrint {COMPILES}"),
    "one of an interface's implementations": ("cart/cart.go", "7", "8", "TestBag"),
    "a type that a constant repeats": ("cart/colour.go", '"colour"', '""', f"TestBlue {COMPILES}"),
    "a new method": (
        *("cart/methods.go", "func", "func (Cart) Error() string { return `` }\nfunc"),
        f"TestCount TestPrint {COMPILES}",
    ),
    "the order of iota": (
        "cart/cart.go",
        "Small = iota\n    Large",
        "Large = iota\nSmall",
        IMPORTERS,
    ),
    "a package variable's initialiser": ("cart/cart.go", "{1}", "{2}", IMPORTERS),
    "a signature": ("cart/cart.go", "a, b int", "a, b, c int", IMPORTERS),
    "a field": ("cart/cart.go", "n int", 'n int `json:"n"`', IMPORTERS),
    "another package of that name": ("cart/cart.go", '"strings"', '"a.org/strings"', IMPORTERS),
    "a build constraint": ("cart/methods.go", "package", "//go:build js\n\npackage", IMPORTERS),
    "a name that hides a built-in": (
        "cart/new.go",
        None,
        "package cart\nfunc len() {}\n",
        IMPORTERS,
    ),
    "an example's output": (
        "cart/example_test.go",
        ": A",
        ": B",
        "cart/example_test.go::ExampleShout",
    ),
    "a new test": ("cart/cart_test.go", "func", "func TestNew(t *testing.T) {}\nfunc", "TestNew"),
    "testdata": ("cart/testdata/prices.txt", "1", "2", CART),
    "an embedded file": ("post/letters/README.md", "Dear", "Hi", "post/post_test.go"),
    "what init calls": ("post/post.go", "(1)", "(3)", "post/post_test.go"),
    "code that only has to compile": ("post/post.go", "2", "x", "post/post_test.go::TestPost"),
    "what TestMain calls": ("db/db.go", "1", "2", "db/db_test.go db/main_test.go"),
}


@pytest.mark.parametrize(("path", "old", "new", "ids"), CASES.values(), ids=CASES)
def test_an_edit_selects_the_tests_that_it_can_affect(project, path, old, new, ids):
    expected = {each if "/" in each else f"cart/cart_test.go::{each}" for each in ids.split()}
    assert project.selected(path, old, new) == expected


def test_a_module_file_selects_everything(project):
    assert project.selected("go.sum", None, "a") == ALL


def test_a_library_may_call_any_exported_method(tmp_path):
    files = FILES | {"db/db.go": 'package db\nimport "a.org/orm"\nfunc Open() { orm.Open() }\n'}
    selected = Project(tmp_path, files).selected("cart/methods.go", "c.n }", "-c.n }")

    assert "cart/cart_test.go::TestPrint" in selected
