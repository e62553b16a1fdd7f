import pytest

from tests.support.graphs import Linked
from warehouse.graph.extraction import extract
from warehouse.graph.languages import language_of

SHAPES = """
    class Box:
        def get(self): ...
        def open(self) -> "Lid": ...
    class Lid:
        def get(self): ...
    def make():
        return Box()
"""
BOX, LID = {"shapes.py#Box.get"}, {"shapes.py#Lid.get"}


def using_shapes(code):
    header = "from typing import *\nfrom typing import Generic, Optional, TypeVar, cast\n"
    return Linked({"shapes.py": SHAPES, "use.py": f"{header}from shapes import *\n{code}\n"})


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def f(x: Box): x.get()", BOX),
        ("def f(x: 'Optional[Box]'): x.get()", BOX),
        ("def f(x: Box | Lid): x.get()", BOX | LID),
        ("Either = Union[Box, Lid]\ndef f(x: Either): x.get()", BOX | LID),
        ("def f():\n x = Box()\n x.get()", BOX),
        ("def f():\n x = Box()\n x = Lid()\n x.get()", LID),
        ("def f(c):\n x = Box()\n if c:\n  x = Lid()\n x.get()", BOX | LID),
        ("def f(c):\n x = Box()\n if c:\n  x = Lid()\n  return\n x.get()", BOX),
        ("make().get()", BOX),
        ("make().open().get()", LID),
        ("class A:\n def __init__(s): s.box = Box()\ndef f(a: A): a.box.get()", BOX),
        ("class A:\n @property\n def box(s): return Box()\nA().box.get()", BOX),
        ("def f(x):\n if isinstance(x, Lid): x.get()", LID),
        ("def f(x: Box | Lid):\n if isinstance(x, Box): return\n x.get()", LID),
        ("def f(a):\n if isinstance(a.x, Lid) and a.x.get(): pass", LID),
        ("def f(x):\n match x:\n  case Lid(): x.get()", LID),
        ("def f(x): cast(Lid, x).get()", LID),
        ("def f(xs: list[Box]):\n for x in xs: x.get()", BOX),
        ("def f(xs: list[Box]): [x.get() for _, x in enumerate(sorted(xs))]", BOX),
        ("def f(d: dict[str, Lid]):\n for _, x in d.items(): x.get()", LID),
        ("def f(t: tuple[Box, Lid]): t[1].get()", LID),
        ("def g(): return Box(), Lid()\ndef f():\n _, x = g()\n x.get()", LID),
        ("T = TypeVar('T')\ndef same(x: T) -> T: ...\nsame(Lid()).get()", LID),
        ("def same[T](x: T) -> T: ...\nsame(Lid()).get()", LID),
        (
            "T = TypeVar('T')\nclass R(Generic[T]):\n def one(s) -> T: ...\n"
            "class Lids(R[Lid]): ...\nLids().one().get()",
            LID,
        ),
        ("async def g() -> Lid: ...\nasync def f(): (await g()).get()", LID),
        ("@contextmanager\ndef g():\n yield Lid()\ndef f():\n with g() as x: x.get()", LID),
        ("def f():\n try: pass\n except Lid as x: x.get()", LID),
        ("def f():\n def inner(): x.get()\n x = Lid()", LID),
        ("class D:\n def __get__(s, o, t) -> Lid: ...\nclass A:\n d = D()\nA().d.get()", LID),
        ("def f():\n from shapes import Lid\nif True:\n from shapes import Lid\n Lid().get()", LID),
    ],
)
def test_a_receiver_gets_its_type(code, expected):
    assert using_shapes(code).targets("get") == expected


def test_a_name_alone_asserts_nothing_but_stays_possible():
    linked = using_shapes("def f(d, k): d.get(k)")
    assert linked.targets("get") == set()
    assert linked.is_open("get")


def test_a_known_dictionary_is_not_even_possibly_ours():
    linked = using_shapes("def f(k): {}.get(k)")
    assert linked.targets("get") == set()
    assert not linked.is_open("get")


@pytest.mark.parametrize(
    "code",
    [
        "def f(make): make()",
        "def f(xs):\n for make in xs: make()",
        "def f(xs): [make() for make in xs]",
        "f = lambda make: make()",
        "def f(x):\n with x as make: make()",
    ],
)
def test_a_local_shadows_a_function(code):
    assert using_shapes(code).targets("make") == set()


def test_a_method_does_not_see_its_class_body():
    linked = using_shapes("class A:\n def make(s): ...\n def f(s): make()")
    assert linked.targets("make") == {"shapes.py#make"}


@pytest.mark.parametrize(
    "code",
    [
        "from pkg.core import run\nrun()",
        "from pkg import run\nrun()",
        "from pkg import *\nrun()",
        "import pkg.core\npkg.core.run()",
        "import pkg.core as c\nc.run()",
        "from pkg import core\ncore.run()",
        "from pkg.deep.relay import go as run\nrun()",
        "from pkg import core\nrun = core.run\nrun()",
    ],
)
def test_imports_lead_through_a_src_layout_and_re_exports(code):
    linked = Linked(
        {
            "src/pkg/__init__.py": "from . import core\nfrom .core import *\n",
            "src/pkg/core.py": "__all__ = ['run']\ndef run(): ...\ndef hidden(): ...\n",
            "src/pkg/deep/__init__.py": "",
            "src/pkg/deep/relay.py": "from ..core import run as go\n",
            "tests/test_it.py": code,
        }
    )
    assert linked.targets("run") == {"src/pkg/core.py#run"}


def test_a_star_import_takes_only_what_is_exported():
    files = {"a.py": "__all__ = []\ndef f(): ...\n", "b.py": "from a import *\nf()\n"}
    assert Linked(files).targets("f") == set()


def test_a_module_inside_a_package_does_not_shadow_one_from_outside():
    files = {
        "pkg/__init__.py": "",
        "pkg/json.py": "def dumps(): ...\n",
        "pkg/use.py": "import json\njson.dumps()\n",
    }
    assert Linked(files).external("dumps") == {"json::dumps"}


def test_methods_follow_the_mro_and_super_skips_the_class_itself():
    linked = Linked(
        {
            "a.py": """
                class Base:
                    def run(self): ...
                class Left(Base): ...
                class Right(Base):
                    def run(self): super().run()  # up
                class Both(Left, Right): ...
                Both().run()  # diamond
            """
        }
    )
    assert linked.targets("run", on="diamond") == {"a.py#Right.run"}
    assert linked.targets("run", on="up") == {"a.py#Base.run"}
    assert ("a.py#Right.run", "a.py#Base.run") in linked.overrides


def test_a_mixin_overrides_what_it_is_mixed_over():
    code = "class A:\n def f(s): ...\nclass M:\n def f(s): ...\nclass B(M, A): ...\n"
    assert Linked({"a.py": code}).overrides == {("a.py#M.f", "a.py#A.f")}


def test_a_method_that_returns_self_keeps_the_subclass():
    code = "class A:\n def me(s): return s\nclass B(A):\n def only(s): ...\nB().me().only()\n"
    assert Linked({"a.py": code}).targets("only") == {"a.py#B.only"}


def test_creating_an_instance_calls_the_class_and_runs_its_constructor():
    linked = Linked({"a.py": "class A:\n def __init__(s): ...\nclass B(A): ...\nB()\n"})
    assert linked.targets("B") == {"a.py#B"}
    assert linked.targets("B", "implicit") == {"a.py#A.__init__"}


def test_overloads_are_one_symbol_whose_arguments_choose_the_result():
    linked = using_shapes(
        "@overload\ndef pick(x: Box) -> Box: ...\n@overload\ndef pick(x: str) -> Lid: ...\n"
        "def pick(x): ...\npick('a').get()"
    )
    assert linked.targets("pick") == {"use.py#pick"}
    assert linked.targets("get") == LID


def test_decorators_reads_writes_and_passed_functions_are_edges():
    linked = Linked(
        {
            "a.py": """
                LIMIT = 3
                def guard(f): return f
                class Cart:
                    size = 0
                    @guard
                    def fill(self, items):
                        self.size = LIMIT
                        return map(guard, items)
            """
        }
    )
    assert linked.targets("guard", "decorator") == {"a.py#guard"}
    assert linked.targets("guard", "value") == {"a.py#guard"}
    assert linked.targets("LIMIT", "read") == {"a.py#LIMIT"}
    assert linked.targets("size", "write") == {"a.py#Cart.size"}


def test_cycles_of_imports_bases_and_values_end():
    linked = Linked(
        {
            "a.py": "from b import x, B\nclass A(B): ...\n"
            "def f(): return f().next\nf().go()\nx.go()\n",
            "b.py": "from a import x, A\nclass B(A): ...\nB().go()\n",
        }
    )
    assert linked.targets("go") == set()
    assert linked.is_open("go")


def test_definitions_around_a_statement_that_is_too_deep_are_kept():
    code = "def a(): ...\nx = " + "[\n" * 10_000 + "]\n" * 10_000 + "def b(): ...\n"
    facts = extract(language_of("a.py"), code)
    assert "nested too deeply" in facts.problem
    assert {"a", "b"} <= {each.name for each in facts.definitions}
