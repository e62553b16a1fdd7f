import pytest

from tests.support.graphs import Linked


def called_with(arguments, *overloads):
    methods = " ".join(f"void m({each}) {{}}" for each in overloads)
    source = f"""
        import java.util.*;
        import java.util.function.*;
        import outside.*;
        class Dog {{}} class Pug extends Dog {{}}
        class A {{ {methods}
            void f(int i, Integer boxed, char c, String s, Pug pug, Url url) {{ m({arguments}); }}
        }}
    """
    return Linked({"A.java": source})


@pytest.mark.parametrize(
    ("arguments", "winner", "losers"),
    [
        ("1, 2", "int a, int b", ["int a"]),
        ("c", "char a", ["int a", "String a"]),
        ("c + 1", "int a", ["char a", "long a"]),
        ("i * 2L", "long a", ["int a", "double a"]),
        ("i", "long a", ["Integer a", "short a"]),
        ("i", "Object a", ["int... a", "Long a"]),
        ("boxed", "Object a", ["int a"]),
        ("boxed", "long a", ["String a"]),
        ("s + i", "CharSequence a", ["Object a", "int a"]),
        ("s.length()", "int a", ["String a"]),
        ("null", "Pug a", ["Dog a", "Object a", "int a"]),
        ("pug", "Dog a", ["Object a", "Url a"]),
        ("url", "Url a", ["Object a", "Other a", "String a"]),
        ("new int[0]", "int[] a", ["long[] a", "Object a", "Object[] a"]),
        ("new ArrayList<Dog>()", "Collection<Dog> a", ["Iterable<Dog> a", "Set<Dog> a"]),
        ("s, s", "String... a", ["Object... a"]),
        ("", "String... a", ["Object... a"]),
        ("(a, b) -> a", "BinaryOperator<Dog> a", ["UnaryOperator<Dog> a", "Object a"]),
        ("() -> { return null; }", "Supplier<Dog> a", ["Runnable a"]),
        ("() -> {}", "Runnable a", ["Supplier<Dog> a"]),
        ("unknown(), i", "Dog a, int b", ["Dog a, long b", "Pug a, String b"]),
    ],
)
def test_the_overload_that_javac_picks_is_the_target(arguments, winner, losers):
    assert called_with(arguments, winner, *losers).targets("m") == {"A.java#A.m"}


def test_an_unknown_argument_leaves_the_overloads_only_possible():
    linked = called_with("unknown()", "String a", "Object a", "int a, int b")
    assert not linked.targets("m")
    assert {edge[6] for edge in linked.edges if edge[2] == "m"} == {"A.m", "A.m~2"}


def test_inherited_overloads_compete_and_overridden_ones_do_not():
    source = """
        class Base<T> { void m(int n) {} void m(T item) {} }
        class A extends Base<String> {
            void m(long n) {} void m(String item) {}
            void f() { m(1); }
            void g() { m("text"); }
        }
    """
    linked = Linked({"A.java": source})
    assert linked.targets("m", on="m(1)") == {"A.java#Base.m"}
    assert linked.targets("m", on="text") == {"A.java#A.m~2"}


def test_an_overload_that_the_caller_cannot_see_does_not_compete():
    linked = Linked(
        {
            "A.java": "class A { void m(Object o) {} private void m(String s) {} }",
            "B.java": 'class B { void f(A a) { a.m("text"); } }',
        }
    )
    assert linked.targets("m") == {"A.java#A.m"}


def test_our_only_method_is_not_the_target_if_an_outside_ancestors_must_be():
    source = "class A extends outside.Base { void m(String s) { m(1); m(s, s); } }"
    assert not Linked({"A.java": source}).targets("m")
