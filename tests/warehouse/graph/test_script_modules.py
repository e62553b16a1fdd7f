import json

import pytest

from tests.support.graphs import Linked
from warehouse.graph.facts import Facts
from warehouse.graph.languages.script.rules import RULES
from warehouse.graph.linking.project import File

RUN = "export function run() {}"
CALL_RUN = "import { run } from '%s'\nrun()"


def test_named_default_and_namespace_imports_reach_their_definitions():
    graph = Linked(
        {
            "a.ts": "export function one() {}\nexport default function two() {}",
            "b.ts": "import second, { one as first } from './a'\nimport * as a from './a'\n"
            "first(); second(); a.one()",
        }
    )
    assert graph.targets("first") == graph.targets("one") == {"a.ts#one"}
    assert graph.targets("second") == {"a.ts#two"}


@pytest.mark.parametrize(
    ("exported", "key"),
    [
        ("export default () => {}", "default"),
        ("export default class {}", "default"),
        ("function run() {}\nexport default run", "run"),
        ("const run = () => {}\nexport { run as default }", "run"),
        ("function run() {}\nconst alias = run\nexport default alias", "run"),
        ("function run() {}\nexport = run", "run"),
        ("module.exports = function run() {}", "run"),
    ],
)
def test_every_kind_of_default_export_is_followed(exported, key):
    graph = Linked({"a.ts": exported, "b.ts": "import it from './a'\nit()"})
    assert graph.targets("it") == {f"a.ts#{key}"}


def test_barrels_are_followed_through_stars_renames_and_cycles():
    graph = Linked(
        {
            "lib/a.ts": RUN,
            "lib/b.ts": "export * from './a'\nexport * from '.'",
            "lib/index.ts": "export * from 'outside'\nexport * from './b'\n"
            "export { run as go } from './a'\nexport * as all from './a'",
            "main.ts": "import { run, go, all, other } from './lib'\n"
            "run()\ngo()\nall.run()\nother()",
        }
    )
    assert graph.targets("run", on="all") == graph.targets("go") == {"lib/a.ts#run"}
    assert not graph.is_open("run")
    assert graph.external("other") == {"outside::other"}


def test_a_name_that_is_not_exported_is_not_reached():
    graph = Linked({"a.ts": "function run() {}\nexport {}", "b.ts": CALL_RUN % "./a"})
    assert graph.targets("run") == set()


def test_a_type_and_a_value_of_one_name_stay_apart_across_files():
    graph = Linked(
        {
            "a.ts": "export interface Job { start(): void }\nexport const Job = { make() {} }",
            "index.ts": "export { Job } from './a'",
            "b.ts": "import { Job } from '.'\nfunction f(job: Job) { job.start(); Job.make() }",
        }
    )
    assert graph.targets("start") == {"a.ts#Job.start"}
    assert graph.targets("make") == {"a.ts#Job~2.make"}


def test_dynamic_imports_and_import_types_are_followed():
    graph = Linked(
        {
            "a.ts": "export function one() {}\nexport function two() {}\nexport class A { m() {} }",
            "b.ts": """
                async function f(a: import('./a').A) {
                  const { one } = await import('./a')
                  one()
                  import('./a').then((module) => module.two())
                  a.m()
                }""",
        }
    )
    assert graph.targets("one") == {"a.ts#one"}
    assert graph.targets("two") == {"a.ts#two"}
    assert graph.targets("m") == {"a.ts#A.m"}


@pytest.mark.parametrize(
    "exported",
    [
        "exports.run = function () {}",
        "module.exports.run = () => {}",
        "module.exports = { run() {} }",
        "function run() {}\nmodule.exports = { run }",
        "function run() {}\nexports = module.exports = function () {}\nexports.run = run",
    ],
)
@pytest.mark.parametrize(
    "used",
    [
        "const a = require('./a')\na.run()",
        "const { run } = require('./a')\nrun()",
        "function f() { const run = require('./a').run; run() }",
        CALL_RUN % "./a.js",
    ],
)
def test_commonjs_exports_are_followed(exported, used):
    assert Linked({"a.js": exported, "b.js": used}).targets("run") == {"a.js#run"}


def test_a_commonjs_barrel_spreads_other_modules():
    graph = Linked(
        {
            "a.js": "exports.run = () => {}",
            "index.js": "module.exports = { ...require('./a') }",
            "b.js": "require('./').run()",
        }
    )
    assert graph.targets("run") == {"a.js#run"}


def test_a_parameter_called_exports_exports_nothing():
    graph = Linked(
        {"a.js": "function f(exports) { exports.run = () => {} }", "b.js": "require('./a').run()"}
    )
    assert graph.targets("run") == set()


@pytest.mark.parametrize(
    ("specifier", "path"),
    [
        ("./a.js", "a.ts"),
        ("./a.js", "a.tsx"),
        ("./a.mjs", "a.mts"),
        ("./a.service", "a.service.ts"),
        ("./a", "a/index.jsx"),
        ("./a", "a.d.ts"),
    ],
)
def test_a_specifier_names_its_source_file(specifier, path):
    assert Linked({path: RUN, "b.ts": CALL_RUN % specifier}).targets("run") == {f"{path}#run"}


@pytest.mark.parametrize("specifier", ["@app/jobs", "@exact", "src/jobs"])
def test_paths_and_base_url_are_inherited_from_a_configuration_with_comments(specifier):
    graph = Linked(
        {
            "config/base.json": """{ // Shared.
                "compilerOptions": { "baseUrl": "..", /* the root */
                  "paths": { "@app/*": ["gone/*", "src/*"], "@exact": ["src/jobs.ts"], }, } }""",
            "web/tsconfig.json": '{"extends": "../config/base"}',
            "src/jobs.ts": RUN,
            "web/deep/main.ts": CALL_RUN % specifier,
        }
    )
    assert graph.targets("run") == {"src/jobs.ts#run"}


def test_each_project_uses_its_own_aliases():
    aliases = '{"compilerOptions": {"paths": {"@/*": ["./*"]}}}'
    files = {"one/jsconfig.json": aliases, "two/jsconfig.json": aliases}
    graph = Linked(files | {"one/a.js": RUN, "two/a.js": RUN, "two/b.js": CALL_RUN % "@/a"})
    assert graph.targets("run") == {"two/a.js#run"}


@pytest.mark.parametrize(
    "settings", ["{", "[]", '{"extends": "./tsconfig.json"}', '{"compilerOptions": {"paths": 3}}']
)
def test_a_broken_configuration_only_loses_its_aliases(settings):
    graph = Linked({"tsconfig.json": settings, "package.json": settings, "b.ts": CALL_RUN % "x"})
    assert graph.external("run") == {"x::run"}


@pytest.mark.parametrize(
    ("manifest", "specifier", "source"),
    [
        ({"main": "dist/index.js"}, "", "src/index.ts"),
        ({"main": "lib/main.js"}, "", "lib/main.js"),
        ({"exports": {"import": "./build/esm/entry.mjs"}}, "", "src/entry.ts"),
        ({"exports": {"./jobs": {"types": "./dist/work.d.ts"}}}, "/jobs", "src/work.ts"),
        ({"exports": {"./*": "./dist/parts/*.js"}}, "/jobs", "src/parts/jobs.ts"),
        ({}, "/dist/jobs", "src/jobs.ts"),
    ],
)
def test_a_workspace_package_resolves_to_its_sources(manifest, specifier, source):
    graph = Linked(
        {
            "packages/core/package.json": json.dumps({"name": "@acme/core", **manifest}),
            f"packages/core/{source}": RUN,
            "apps/web/main.ts": CALL_RUN % f"@acme/core{specifier}",
        }
    )
    assert graph.targets("run") == {f"packages/core/{source}#run"}


def test_a_package_s_own_imports_map_is_followed():
    manifest = json.dumps({"imports": {"#jobs/*": "./src/jobs/*.js"}})
    graph = Linked({"package.json": manifest, "src/jobs/a.ts": RUN, "b.ts": CALL_RUN % "#jobs/a"})
    assert graph.targets("run") == {"src/jobs/a.ts#run"}


def test_a_package_is_not_taken_for_a_file_of_the_same_name():
    graph = Linked({"fs.ts": RUN, "b.ts": CALL_RUN % "fs", "c.ts": CALL_RUN % "node:fs"})
    assert graph.targets("run") == set()
    assert graph.external("run") == {"fs::run"}


def test_published_names_resolve_from_outside_the_repository():
    linker = Linked(
        {
            "package.json": '{"name": "root", "private": true}',
            "core/package.json": '{"name": "@acme/core", "main": "dist/index.js"}',
            "core/src/index.ts": RUN,
        }
    ).linker
    assert list(RULES.published_names(linker.project)) == ["@acme/core"]
    (module,) = RULES.find_module(linker, File("", Facts(), RULES, linker.memo), "@acme/core")
    assert module.file.path == "core/src/index.ts"
