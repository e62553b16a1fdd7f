import pytest

from tests.support.graphs import Linked
from warehouse.graph.facts import Facts
from warehouse.graph.languages.go.rules import RULES
from warehouse.graph.linking.project import File
from warehouse.graph.linking.values import Module

MODULE = "module example.com/app\n"
LIBRARY = "package lib\nfunc Run() {}\n"


def caller(imported, call="lib.Run()", package="main"):
    return f"package {package}\nimport {imported}\nfunc f() {{ {call} }}\n"


@pytest.mark.parametrize(
    ("imported", "call"),
    [
        ('"example.com/app/folder"', "lib.Run()"),
        ('other "example.com/app/folder"', "other.Run()"),
        ('. "example.com/app/folder"', "Run()"),
    ],
)
def test_a_package_goes_by_its_own_name_or_an_alias_or_none(imported, call):
    linked = Linked({"go.mod": MODULE, "folder/a.go": LIBRARY, "main.go": caller(imported, call)})
    assert linked.targets("Run") == {"folder/a.go#Run"}


@pytest.mark.parametrize(
    ("modules", "path"),
    [
        ({"go.mod": MODULE, "nested/go.mod": "module example.org/x/y\n"}, "nested/lib/a.go"),
        ({"go.mod": MODULE + "replace example.org/x/y v1.0.0 => ./fork\n"}, "fork/lib/a.go"),
        ({"go.mod": MODULE + "replace (\n\texample.org/x/y => ./fork\n)\n"}, "fork/lib/a.go"),
        ({"go.mod": MODULE}, "vendor/example.org/x/y/lib/a.go"),
        ({}, "src/example.org/x/y/lib/a.go"),
        ({"y.go": "package y\n"}, "lib/a.go"),
    ],
)
def test_an_import_path_leads_to_its_folder(modules, path):
    linked = Linked({**modules, path: LIBRARY, "cmd/main.go": caller('"example.org/x/y/lib"')})
    assert linked.targets("Run") == {f"{path}#Run"}


@pytest.mark.parametrize("modules", [{"go.mod": MODULE}, {}])
@pytest.mark.parametrize("imported", ["lib", "github.com/someone/lib", "example.com/application"])
def test_a_folder_is_not_taken_for_an_outside_package_of_the_same_name(modules, imported):
    files = {"lib/a.go": LIBRARY, "cmd/main.go": caller(f'lib "{imported}"')}
    linked = Linked(modules | files)
    assert not linked.targets("Run")
    assert linked.external("Run") == {f"{imported}::Run"}


def test_an_external_test_package_has_its_own_names():
    test = caller('"example.com/app"', "lib.Run()\nRun()", "lib_test") + "func Run() {}\n"
    linked = Linked({"go.mod": MODULE, "a.go": LIBRARY, "a_test.go": test})
    assert linked.targets("Run", on="lib.Run") == {"a.go#Run"}
    assert linked.targets("Run", on="Run() }") == {"a_test.go#Run"}


def test_a_package_does_not_call_into_its_tests():
    linked = Linked({"a.go": "package lib\nfunc f() { Run() }\n", "a_test.go": LIBRARY})
    assert not linked.targets("Run")


@pytest.mark.parametrize(
    ("path", "header", "variant"),
    [
        ("use.go", "", "run_other.go"),
        ("use_windows.go", "", "run_windows.go"),
        ("use.go", "//go:build js && wasm\n\n", "run_js.go"),
    ],
)
def test_of_several_builds_the_callers_is_resolved_and_the_rest_possible(path, header, variant):
    variants = {
        "run_windows.go": LIBRARY,
        "run_js.go": LIBRARY,
        "run_other.go": f"//go:build !(windows || js)\n\n{LIBRARY}",
    }
    linked = Linked({**variants, path: header + "package lib\nfunc f() { Run() }\n"})
    assert linked.targets("Run") == {f"{variant}#Run"}
    assert {edge[5] for edge in linked.edges if edge[2] == "Run"} == set(variants)


def test_another_repository_finds_what_a_module_publishes():
    linker = Linked({"sub/go.mod": MODULE, "sub/lib/a.go": LIBRARY}).linker
    assert list(RULES.published_names(linker.project)) == ["example.com/app"]
    outsider = File("", Facts(), RULES, linker.memo)
    assert RULES.find_module(linker, outsider, "example.com/app/lib") == (Module("go:sub/lib"),)
