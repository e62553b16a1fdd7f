import pytest

from tests.support.choosing import ALL, Project

FILES = {
    "package.json": '{\n  "name": "shop",\n  "main": "./src/index.ts"\n}\n',
    "jest.config.js": """
        module.exports = {
          setupFiles: ["<rootDir>/tools/prepare.ts"],
          moduleNameMapper: {
            "^money$": "<rootDir>/src/cents.ts",
          },
        };
    """,
    "tools/prepare.ts": 'import { zone } from "../src/zone";\nprocess.env.TZ = zone();\n',
    "src/zone.ts": 'export function zone() { return "UTC"; }\n',
    "src/index.ts": 'export * from "./sums";\nexport { Cart } from "./cart";\n',
    "src/sums.ts": """
        export interface Priced { price: number }
        export const RATE = 2;
        export function total(prices: number[], start = 0): number {
          return prices.reduce((a, b) => a + b, start);
        }
        export const taxed = (price: number) => price * RATE;
        export enum Size { Small, Large }
    """,
    "src/cart.ts": """
        export class Cart {
          count() { return 0; }
          toString() { return "cart"; }
        }
    """,
    "src/cents.ts": "export const cents = () => 100;\n",
    "src/shapes.ts": "export const square = () => 4;\nexport const circle = () => 3;\n",
    "src/table.ts": """
        function build() { return [1]; }
        export const TABLE = build();
        export const other = () => 1;
    """,
    "src/mail.ts": "export const send = () => 1;\n",
    "src/__mocks__/mail.ts": "export const send = () => 2;\n",
    "__mocks__/stripe.js": "exports.charge = () => 1;\n",
    "src/locales/en.ts": 'export const hello = "hello";\n',
    "src/words.ts": "export const words = (name) => import(`./locales/${name}.ts`);\n",
    "src/label.ts": 'export const label = () => "a";\n',
    "src/Tag.vue": '<script>\nimport { label } from "./label";\n</script>\n',
    "src/trim.ts": "const trim = () => 1;\nexport const keep = () => 2;\nexport default trim;\n",
    "test/trim.test.ts": 'import cut from "../src/trim";\ntest("t", () => cut());\n',
    "test/keep.test.ts": """
        import type {
          Priced,
        } from "../src/sums";
        import { keep } from "../src/trim";
        test("t", () => keep());
    """,
    "src/trim.native.ts": "export default () => 1;\n",
    "clock/package.json": """
        {
          "name": "clock",
          "exports": { "browser": "./web.js", "default": "./node.js" }
        }
    """,
    "clock/web.js": "export const now = () => 1;\n",
    "clock/node.js": "export const now = () => 1;\n",
    "test/clock.test.ts": 'import { now } from "clock";\ntest("t", () => now());\n',
    "src/old.js": "function a() { return 1; }\nmodule.exports = { a };\n",
    "test/old.test.ts": 'test("t", () => require("../src/old")[name]());\n',
    "src/actual.ts": "export const real = () => 1;\n",
    "test/total.test.ts": 'import { total } from "../src";\ntest("t", () => total([1]));\n',
    "test/taxed.test.ts": 'import * as shop from "../src";\ntest("t", () => shop.taxed(1));\n',
    "test/size.test.ts": 'import { Size } from "../src/sums";\ntest("t", () => Size.Large);\n',
    "test/cart.test.ts": """
        import { Cart } from "../src";
        let cart;
        beforeEach(() => { cart = new Cart(); });
        test("t", () => `${cart}`);
    """,
    "test/cents.test.ts": 'import { cents } from "money";\ntest("t", () => cents());\n',
    "test/shapes.test.ts": """
        import * as shapes from "../src/shapes";
        test("t", () => Object.values(shapes).map((make) => make()));
    """,
    "test/table.test.ts": 'import { other } from "../src/table";\ntest("t", () => other());\n',
    "test/mail.test.ts": """
        import { send } from "../src/mail";
        import stripe from "stripe";
        jest.mock("../src/mail");
        test("t", () => expect(send()).toMatchSnapshot());
    """,
    "test/__snapshots__/mail.test.ts.snap": "exports[`t 1`] = `2`;\n",
    "test/words.test.ts": 'import { words } from "../src/words";\ntest("t", () => words("x"));\n',
    "test/tag.test.ts": 'import Tag from "../src/Tag.vue";\ntest("t", () => Tag);\n',
    "test/actual.test.ts": 'test("t", () => jest.requireActual("../src/actual").real());\n',
}
SUMS = "total taxed size cart"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("script"), FILES)


CASES = {
    "a function behind a barrel": ("src/sums.ts", "a + b", "a - b", "total"),
    "a default": ("src/sums.ts", "start = 0", "start = 1", "total"),
    "a constant": ("src/sums.ts", "RATE = 2", "RATE = 3", "taxed"),
    "the order of an enum": ("src/sums.ts", "Small, Large", "Large, Small", "size"),
    "a comment": ("src/sums.ts", "  return", "  // Adds.\n  return", ""),
    "formatting": ("src/sums.ts", "b, start);", "b,\n start,\n)", ""),
    "a line break that ends a statement": ("src/sums.ts", "return ", "return\n", "total"),
    "an interface": ("src/sums.ts", "price: number }", "price: string }", ""),
    "an annotation": ("src/sums.ts", "prices: number[]", "prices: Array<number>", ""),
    "a new export": ("src/sums.ts", "export enum", "export function half() {}\nexport enum", ""),
    "a lost export": ("src/sums.ts", "export const RATE", "const RATE", SUMS),
    "a value that may throw": ("src/sums.ts", "RATE = 2", "RATE = rates.full", SUMS),
    "a syntax error": ("src/sums.ts", "a + b", "a + + (", SUMS),
    "a deleted file": ("src/cart.ts", "", None, "total taxed cart"),
    "a method that is called implicitly": ("src/cart.ts", '"cart"', '"x"', "cart"),
    "a namespace that is enumerated": ("src/shapes.ts", "3", "5", "shapes"),
    "a function that runs at import": ("src/table.ts", "[1]", "[2]", "table"),
    "an alias of the runner": ("src/cents.ts", "100", "10", "cents"),
    "a default export": ("src/trim.ts", "1", "3", "trim"),
    "a platform's variant": ("src/trim.native.ts", "1", "3", "trim keep"),
    "a conditional entry point": ("clock/node.js", "1", "3", "clock"),
    "a CommonJS module": ("src/old.js", "1", "3", "old"),
    "a manual mock": ("src/__mocks__/mail.ts", "2", "3", "mail"),
    "a package's mock": ("__mocks__/stripe.js", "1", "3", "mail"),
    "a snapshot": ("test/__snapshots__/mail.test.ts.snap", "`2`", "`3`", "mail"),
    "a computed import": ("src/locales/en.ts", '"hello"', '"hi"', "words"),
    "what a component imports": ("src/label.ts", '"a"', '"b"', "tag"),
    "requireActual": ("src/actual.ts", "1", "2", "actual"),
    "a pragma": ("test/tag.test.ts", "import", "/** @jest-environment jsdom */\nimport", "tag"),
    "a new test": ("test/new.test.ts", None, 'test("t", () => {});', "new"),
}


@pytest.mark.parametrize(("path", "old", "new", "names"), CASES.values(), ids=CASES)
def test_an_edit_selects_the_files_that_it_can_affect(project, path, old, new, names):
    assert project.selected(path, old, new) == {f"test/{x}.test.ts" for x in names.split()}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("src/zone.ts", "UTC", "CET"),
        ("jest.config.js", "money", "cash"),
        ("pnpm-lock.yaml", None, "a: 1"),
        ("tsconfig.base.json", None, "{}"),
    ],
)
def test_set_up_and_configuration_select_everything(project, path, old, new):
    assert project.selected(path, old, new) == ALL


def test_types_count_where_the_runner_checks_them_and_a_subprocess_may_run_anything(tmp_path):
    files = {name: FILES[name] for name in ("src/sums.ts", "src/cents.ts", "test/size.test.ts")}
    files["jest.config.js"] = 'module.exports = { preset: "ts-jest" };\n'
    files["test/cli.test.ts"] = 'import { exec } from "node:child_process";\ntest("t", exec);\n'
    project = Project(tmp_path, files)

    assert "test/size.test.ts" in project.selected("src/sums.ts", "number }", "string }")
    assert project.selected("src/cents.ts", "100", "10") == {"test/cli.test.ts"}
