import random

import pytest

from tests.support.breaking import change_of, index
from warehouse.graph import expressions as e
from warehouse.graph.syntax import parser_for
from warehouse.review.broken import broken_callers
from warehouse.review.signatures.python_forms import function_form
from warehouse.workspace import Workspace

CART = "class Cart:\n    def add(self, item):\n        pass\n\n\ndef total(cart):\n    return 1\n"
SHOP = {
    "pyproject.toml": "[project]\nname = 'shop'\n",
    "shop/__init__.py": "from shop.cart import Cart, total\n",
    "shop/cart.py": CART,
    "shop/pay.py": "from shop.cart import total\n\n\ndef pay(cart):\n    return total(cart)\n",
    "shop/tax.py": "def rate():\n    return 2\n\n\ndef tax():\n    return rate()\n",
    "six.py": "def text():\n    pass\n",
    "shop/old.py": "import six\n",
    "package.json": '{"name": "shop", "main": "index.ts"}',
    "index.ts": "export function open(a: number) {}\n",
    "go.mod": "module example.com/shop\n",
    "till/till.go": "package till\nfunc Open() {}\n",
    "src/org/shop/Till.java": "package org.shop;\npublic class Till { public void open() {} }\n",
    "lib.rs": "fn count() {}\n",
}
SECRET = {
    "billing.py": "import shop\n\n\nclass Mine(shop.Cart):\n    def fill(self):\n"
    "        self.add(1)\n        shop.total(self)\n",
    "a.ts": "import { open } from 'shop'\nopen(1)\n",
    "go.mod": "module example.com/secret\n",
    "a.go": 'package a\nimport "example.com/shop/till"\nfunc f() { till.Open() }\n',
    "A.java": "import org.shop.Till;\nclass A { void f(Till x) { x.open(); } }\n",
}
WITH_TAX = {"shop/cart.py": CART.replace("total(cart)", "total(cart, tax)")}


@pytest.fixture(scope="module")
def review(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("home"))
    index(workspace, app=SHOP, secret=SECRET)

    def review(edits, visible=None):
        review.change = change_of(workspace, SHOP, edits, visible=visible)
        return broken_callers(review.change)

    return review


def places(findings):
    return sorted((x.source, x.path, x.start_line) for each in findings for x in each.evidence)


def test_a_finding_sits_on_the_definition_and_only_its_evidence_names_other_repositories(review):
    (found,) = review(WITH_TAX)
    assert (found.path, found.start_line) == ("shop/cart.py", 6)
    assert places([found]) == [("app", "shop/pay.py", 5), ("secret", "billing.py", 7)]
    assert found.evidence[0].says == "pay does not pass tax"
    (alone,) = review(WITH_TAX, visible=["app"])
    assert places([alone]) == [("app", "shop/pay.py", 5)]
    assert (alone.id, alone.title, alone.task) == (found.id, found.title, found.task)


def test_the_id_survives_moving_lines(review):
    (moved,) = review({"shop/cart.py": "import os\n\n" + WITH_TAX["shop/cart.py"]})
    assert (moved.id, moved.start_line) == (review(WITH_TAX)[0].id, 8)


def test_dependants_are_judged_in_each_language(review):
    edits = {
        "shop/cart.py": CART.replace("def add", "def put"),
        "index.ts": "export function open() {}\n",
        "till/till.go": "package till\nfunc Open(a int) {}\n",
        "src/org/shop/Till.java": "package org.shop;\npublic class Till {}\n",
        "lib.rs": "fn other() {}\n",
    }
    found = review(edits)
    expected = [("A.java", 2), ("a.go", 3), ("a.ts", 2), ("billing.py", 6)]
    assert [each[1:] for each in places(found)] == expected
    assert any(each.title.startswith("Cart.add is") for each in found)
    assert review.change.notes == ["broken callers are not looked for in rust"]


def test_a_caller_is_judged_as_the_change_leaves_it(review):
    updated = {"shop/pay.py": SHOP["shop/pay.py"].replace("total(cart)", "total(cart, 0)")}
    forgotten = {"shop/tax.py": "def tax():\n    return rate()\n"}
    found = review(WITH_TAX | updated | forgotten, visible=["app"])
    assert places(found) == [("app", "shop/tax.py", 2)]


def test_a_deleted_module_may_have_become_a_dependency(review):
    assert places(review({"six.py": None})) == [("app", "shop/old.py", 1)]
    required = SHOP["pyproject.toml"] + "dependencies = ['six']\n"
    assert review({"six.py": None, "pyproject.toml": required}) == []


def test_binding_agrees_with_python():
    chance = random.Random(1)
    pieces = ["a", "b=1", "/", "c", "d=1", "*", "*rest", "x", "y: int = 1", "**more"]
    compared = 0
    for _ in range(1500):
        text = f"def f({', '.join(x for x in pieces if chance.random() < 0.5)}): pass"
        try:
            exec(text, scope := {})
        except SyntaxError:
            continue
        count, names = chance.randrange(4), chance.sample("abcdxyz", chance.randrange(3))
        try:
            binds = scope["f"](*range(count), **dict.fromkeys(names)) is None
        except TypeError:
            binds = False
        form = function_form(parser_for("python").parse(text.encode()).root_node)
        call = e.Call(e.UNKNOWN, (e.UNKNOWN,) * count, tuple((x, e.UNKNOWN) for x in names))
        assert (form.refusal(call) is None) == binds, (text, count, names)
        compared += 1
    assert compared > 300
