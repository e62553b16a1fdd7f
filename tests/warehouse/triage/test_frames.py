import pytest

from tests.support.trees import store_files
from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import Snapshot
from warehouse.triage.frames import place_frames
from warehouse.triage.model import Frame
from warehouse.workspace import Workspace

SESSION = "class Session:\n    def send(self, body):\n        self.sent = body.encode()\n"
CART = "export class Cart {\n  total(items) {\n    return items.map((x) => x.cost);\n  }\n}\n"
JAVA = """package com.shop;
class Cart {
  Cart() { clear(); }
  int total() { return 1; }
  int total(int n) { return of(() -> 1 / n); }
  class Line { int total() { return 2; } }
}
"""
GO = "package cart\n\ntype Cart struct{}\n\nfunc (c *Cart) Total() {\n\tfunc() { panic(1) }()\n}\n"
FILES = {
    "src/shop/__init__.py": "",
    "src/shop/sessions.py": SESSION,
    "src/shop/json/__init__.py": "",
    "src/shop/json/decoder.py": "def decode(text):\n    return text\n",
    "sessions.py": SESSION,
    "one/job.py": "def run():\n    return 1\n",
    "two/job.py": "def run():\n    return 2\n",
    "web/package.json": '{"name": "@shop/web"}',
    "web/src/cart.ts": CART,
    "web/lib/router.js": "function handle() {\n  next();\n}\n",
    "api/src/main/java/com/shop/Cart.java": JAVA,
    "go/go.mod": "module example.com/shop\n",
    "go/cart/cart.go": GO,
    "go/cmd/main.go": "package main\n\nfunc main() {\n\tpanic(1)\n}\n",
}
PACKAGES = "/venv/lib/python3.12/site-packages"


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("home"))
    store_files(workspace, FILES)
    return Graph(Snapshot.newest(workspace))


def frame(path, function, line, module=None, **rest):
    return Frame(abs_path=path, function=function, line=line, module=module, **rest)


def java(module, function, line):
    return Frame(filename="Cart.java", module=module, function=function, line=line)


SEND, TOTAL = "src/shop/sessions.py#Session.send", "web/src/cart.ts#Cart.total"
CLASS = "api/src/main/java/com/shop/Cart.java#Cart"
OURS = [
    (frame("/app/shop/sessions.py", "send", 3, "shop.sessions"), f"{SEND}:3"),
    (frame("C:\\app\\shop\\sessions.py", "Session.send", 3), f"{SEND}:3"),
    (frame(f"{PACKAGES}/shop/sessions.py", "send", 3, in_app=False), f"{SEND}:3"),
    (frame("/app/shop/sessions.py", "send", 40), f"{SEND}:None"),
    (
        frame("/a/shop/sessions.py", "send", 9, context_line="self.sent = body.encode()"),
        f"{SEND}:3",
    ),
    (frame("/app/shop/sessions.py", "gone", 3, "shop.sessions"), "src/shop/sessions.py#:None"),
    (frame("/app/job.py", "run", 2, "job", context_line="    return 2"), "two/job.py#run:2"),
    (frame("webpack:///./src/cart.ts?abc", "Cart.total", 3), f"{TOTAL}:3"),
    (frame("https://shop.example/src/cart.ts?v=1", "?", 3), f"{TOTAL}:3"),
    (frame("file:///app/dist/cart.js", "async Cart.total", 17), f"{TOTAL}:None"),
    (frame("/a/node_modules/@shop/web/src/cart.ts", "total", 3, in_app=False), f"{TOTAL}:3"),
    (java("com.shop.Cart", "total", 4), f"{CLASS}.total:4"),
    (java("com.shop.Cart", "lambda$total$0", 5), f"{CLASS}.total~2:5"),
    (java("com.shop.Cart", "<init>", 3), f"{CLASS}.Cart:3"),
    (java("com.shop.Cart$Line", "total", None), f"{CLASS}.Line.total:None"),
    (
        frame("/build/cart/cart.go", "(*Cart).Total.func1", 6, "example.com/shop/cart"),
        "go/cart/cart.go#Cart.Total:6",
    ),
    (frame("/build/cmd/main.go", "main", 4, "main"), "go/cmd/main.go#main:4"),
]
NOT_OURS = [
    frame(f"{PACKAGES}/requests/sessions.py", "send", 3, "requests.sessions", in_app=True),
    frame(f"{PACKAGES}/sessions.py", "send", 3, "sessions"),
    frame(f"{PACKAGES}/json/decoder.py", "decode", 2),
    frame("/opt/requests/sessions.py", "send", 3, "requests.sessions"),
    frame("/usr/lib/python3.12/json/decoder.py", "decode", 2, "json.decoder"),
    frame("/app/job.py", "run", 2, "job"),
    frame("/app/shop/sessions.py", "gone", 3),
    frame("/app/node_modules/express/lib/router.js", "handle", 2, in_app=True),
    frame("node:internal/lib/router.js", "handle", 2),
    java("org.other.Cart", "total", 4),
    frame("/go/pkg/mod/x.io/y@v1.0.0/cart/cart.go", "Total", 6, "x.io/y/cart", in_app=True),
    frame("/go/pkg/mod/x.io/y@v1.0.0/cart/cart.go", "Total", 6),
    frame("<string>", "<module>", 1),
    frame("'; drop table files; --.py", "\0", -1),
    Frame(),
]


@pytest.mark.parametrize(("given", "expected"), OURS)
def test_a_frame_of_our_code_finds_its_symbol_and_line(graph, given, expected):
    [placed] = place_frames(graph, "app", [given])
    assert f"{placed.symbol.id}:{placed.line}" == f"app:{expected}"


@pytest.mark.parametrize("given", NOT_OURS)
def test_a_library_or_a_tie_is_never_placed(graph, given):
    assert place_frames(graph, "app", [given]) == []


def test_further_frames_in_known_files_cost_no_query(graph, monkeypatch):
    place_frames(graph, "app", [OURS[0][0]])
    monkeypatch.setattr(Snapshot, "rows", None)
    frames = [frame("/b/shop/sessions.py", "send", n, "shop.sessions") for n in range(2000)]
    assert len(place_frames(graph, "app", frames)) == 2000
