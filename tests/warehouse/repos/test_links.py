"""An incremental graph equals a fresh one, and relinks little to get there."""

import os
import random

import pytest

from tests.support.contents import tables_of
from tests.support.samples import SEED
from tests.support.trees import store_files
from warehouse.repos import links
from warehouse.workspace import Workspace

MODULES = ("a", "b", "c", "d")
CLASSES = ("Box", "Lid", "Bag")


def python_file(pick):
    module, one, other = pick(MODULES), pick(CLASSES), pick(CLASSES)
    parts = [
        f"from pkg.{module} import {one}",
        f"from pkg import {one}, make",
        f"from .{module} import *",
        f"from . import {module} as near",
        f"from pkg.{module} import {one} as {other}",
        f"__all__ = ['{one}']",
        f"class {one}:\n    def get(self): return {other}()",
        f"class {one}({other}):\n    def put(self): return self.get()",
        f"class {one}({other}, {pick(CLASSES)}):\n    def get(self): return super().get()",
        f"def make() -> {one}: ...",
        "def make(): return make().get() or near.make()",
        f"def use(x: {one}):\n    x.get().put()\n    make().get().get()\n    near.{other}().put()",
    ]
    path = pick([f"pkg/{pick(MODULES)}.py", f"pkg/{pick(MODULES)}/__init__.py", "pkg/__init__.py"])
    return path, "", parts


def script_file(pick):
    module, one, other = pick(MODULES), pick(CLASSES), pick(CLASSES)
    if pick(range(8)) == 0:
        paths = f'{{"compilerOptions": {{"baseUrl": ".", "paths": {{"@lib": ["web/{module}"]}}}}}}'
        return "tsconfig.json", paths, [""]
    parts = [
        f"import {{ {one}, make }} from './{module}';",
        f"import {{ {one} }} from '@lib';",
        f"export * from './{module}';",
        f"export {{ {one} as {other} }} from './{module}';",
        f"export class {one} {{ get() {{ return new {other}(); }} }}",
        f"export class {one} extends {other} {{ put() {{ return this.get(); }} }}",
        f"export function make(): {one} {{ return make(); }}",
        f"function use(x: {one}) {{ x.get().put(); make().get(); }}",
    ]
    return f"web/{pick(MODULES)}{pick(['.ts', '.ts', '.js', '/index.ts'])}", "", parts


def go_file(pick):
    package, one, other = pick("pq"), pick(CLASSES), pick(CLASSES)
    if pick(range(8)) == 0:
        return "go.mod", f"module example.com/{pick(['m', 'm', 'n'])}", [""]
    parts = [
        f"type {one} struct{{}}",
        f"type {one} struct{{ {other} }}",
        f"type {one} struct{{ p.{other} }}",
        f"func (x {one}) Get() {other} {{ return Make() }}",
        f"func Make() {one} {{ return p.Make() }}",
        f"func use(x {one}) {{ x.Get().Get(); p.Make().Get() }}",
    ]
    return f"{package}/{pick(MODULES)}.go", f'package {package}\nimport "example.com/m/p"', parts


def java_file(pick):
    package, one, other = pick("pq"), pick(CLASSES), pick(CLASSES)
    members = [
        f"{other} get() {{ return null; }}",
        f"void put({other} x) {{}}",
        "void put(Object x) {}",
        f"void use({other} x) {{ x.get().put(this); get().get(); put(x); }}",
    ]
    body = " ".join({pick(members): 0, pick(members): 0, pick(members): 0})
    imported = pick(["", f"import {pick('pq')}.*;", f"import {pick('pq')}.{other};"])
    extends = pick(["", f"extends {pick(CLASSES)}"])
    return (
        f"{package}/{one}.java",
        f"package {pick('pq')}; {imported} class {one} {extends} {{ {body} }}",
        [""],
    )


def rust_file(pick):
    module, one = pick(MODULES), pick(CLASSES)
    parts = [
        f"pub mod {module};",
        f"pub use crate::{module}::*;",
        f"use crate::{module}::{one};",
        f"pub struct {one};",
        f"impl {one} {{ pub fn new() {{ make(); }} }}",
        f"pub fn make() {{ {one}::new(); }}",
    ]
    return f"src/{pick([*MODULES, 'lib'])}.rs", "", parts


def change(files, new_file, rng):
    action = rng.choice(
        ["write", "write", "write", "shift", "rename", "delete"] if files else ["write"]
    )
    path, header, parts = new_file(rng.choice)
    victim = rng.choice(sorted(files)) if files else path
    if action == "write":
        chosen = sorted(rng.sample(range(len(parts)), min(len(parts), 5)))
        files[path] = "\n".join([header, *(parts[n] for n in chosen), ""])
    elif action == "shift":
        files[victim] = "\n" + files[victim]
    elif action == "rename" and victim.rpartition(".")[2] == path.rpartition(".")[2]:
        files[path] = files.pop(victim)
    else:
        del files[victim]


@pytest.mark.parametrize("new_file", [python_file, script_file, go_file, java_file, rust_file])
def test_an_incremental_graph_equals_a_fresh_one(new_file, workspace, tmp_path):
    rng = random.Random(int(SEED))
    files, resolved_across_files = {}, 0
    for step in range(int(os.environ.get("LOREHOUSE_TEST_STEPS", "10"))):
        for _ in range(rng.randint(1, 2) if step else 25):
            change(files, new_file, rng)
        store_files(workspace, files)
        fresh = Workspace(tmp_path / f"fresh-{step}")
        store_files(fresh, files)
        tables = tables_of(workspace)
        assert tables == tables_of(fresh), f"step {step}: {files}"
        resolved_across_files += len(tables["calls"])
    assert resolved_across_files


@pytest.fixture
def linked_paths(monkeypatch):
    seen, link_batch = [], links._link_batch

    def spy(linker, source, paths):
        seen.extend(paths)
        return link_batch(linker, source, paths)

    monkeypatch.setattr(links, "_link_batch", spy)
    return seen


def test_only_files_that_could_resolve_differently_are_linked_again(workspace, linked_paths):
    files = {
        "lib.py": "class A:\n def go(s): ...\nclass B:\n def go(s): ...\ndef make(): return A()\n",
        "uses_make.py": "from lib import make\nmake().go()\n",
        "uses_b.py": "from lib import B\nB().go()\n",
    }
    store_files(workspace, files)

    linked_paths.clear()
    files["lib.py"] = f"\n\ndef extra(): ...\n{files['lib.py']}"
    store_files(workspace, files)
    assert linked_paths == ["lib.py"]

    linked_paths.clear()
    files["lib.py"] = files["lib.py"].replace("return A()", "return B()")
    store_files(workspace, files)
    assert linked_paths == ["lib.py", "uses_make.py"]


def test_workers_link_as_one_process_does(workspace, tmp_path, monkeypatch):
    rng, files = random.Random(int(SEED)), {}
    for new_file in [python_file, script_file, go_file, java_file] * 20:
        change(files, new_file, rng)
    store_files(workspace, files)
    monkeypatch.setattr(links, "MOST_FILES_WITHOUT_WORKERS", 0)
    monkeypatch.setattr(links, "BATCH_FILES", 2)
    store_files(Workspace(tmp_path / "parallel"), files)
    assert tables_of(workspace) == tables_of(Workspace(tmp_path / "parallel"))
