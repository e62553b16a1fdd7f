import pytest

from warehouse.graph.frameworks.urls import route_shape

SERVER = """
    from flask import Flask
    app = Flask(__name__)
    @app.get("/users/<id>")
    def user(id): ...
    @app.get("/users/me")
    def me(): ...
    @app.get("/files/<path:name>")
    def download(name): ...
    @app.get("/<page>")
    def page(page): ...
"""


@pytest.mark.parametrize(
    ("call", "pattern"),
    [
        ('get(f"{base}/users/{id}?full=1")', "/users/<id>"),
        ('get("http://users:8000/users/7/")', "/users/<id>"),
        ('get(base + "/users/me")', "/users/me"),
        ('request("GET", "http://users.internal/files/a/b.txt")', "/files/<path:name>"),
        ('get("https://api.github.com/users/me")', None),
        ('post(f"{base}/users/me")', None),
        ('get(f"{base}/users/7/posts")', None),
        ('get(f"{base}/anything")', None),
    ],
)
def test_a_call_links_to_the_route_of_another_repository_that_serves_it(store, call, pattern):
    store({"app.py": SERVER}, "server")
    repos = store({"client.py": f"import requests\ndef load(base, id): requests.{call}"})
    assert repos.rows("select caller_id from http_calls") == [("app:client.py#load",)]
    links = repos.rows("select target_repo, pattern from http_links")
    assert links == ([("server", pattern)] if pattern else [])


@pytest.mark.parametrize(
    ("url", "pattern"),
    [("/users/7", "/users/<id>"), ("/files/a/b", "/files/<path:name>"), ("/about", "/<page>")],
)
def test_a_test_client_and_a_real_one_reach_the_same_route(store, url, pattern):
    calls = f"import app, requests\napp.app.test_client().get('{url}')\nrequests.get('{url}')"
    repos = store({"app.py": SERVER, "calls.py": calls})
    assert repos.rows("select line, pattern from http_links") == [(2, pattern), (3, pattern)]


def test_a_test_client_reaches_only_its_own_repository(store):
    fixtures = """
        import pytest
        @pytest.fixture
        def browser(app):
            with app.test_client() as client:
                yield client
    """
    test = """
        def test_me(browser): browser.get("/users/me")
        def test_cache(cache): cache.get("/users/me")
    """
    store({"app.py": SERVER}, "twin")
    repos = store({"app.py": SERVER, "conftest.py": fixtures, "tests/test_me.py": test})
    assert repos.rows("select caller_id, handler_id from http_links") == [
        ("app:tests/test_me.py#test_me", "app:app.py#me")
    ]


def test_a_test_client_reaches_the_application_beside_it(store):
    test = "from one.app import app\napp.test_client().get('/users/me')"
    repos = store({"one/app.py": SERVER, "two/app.py": SERVER, "one/tests/test_me.py": test})
    assert repos.rows("select handler_id from http_links") == [("app:one/app.py#me",)]


def test_a_clients_base_url_comes_before_its_paths(store):
    client = """
        import httpx
        async def load():
            async with httpx.AsyncClient(base_url="http://shop/v1") as shop:
                await shop.get("/orders")
    """
    assert store({"a.py": client}).rows("select url from http_calls") == [
        ("http://shop/v1/orders",)
    ]


@pytest.mark.parametrize(
    "parameter", ["<int:id>", "{id}", r"{id:\d{2}}", ":id", "[id]", r"(?P<id>[^/]+)", r":id(\d+)"]
)
def test_every_frameworks_parameters_have_one_shape(parameter):
    assert route_shape(f"/a/{parameter}/b/") == ("a", "a/%/b", 3, False, "212")


@pytest.mark.parametrize("rest", ["<path:p>", "{p:path}", "{p...}", "*p", "**", "[...p]", "(.*)"])
def test_a_catch_all_matches_any_depth(rest):
    assert route_shape(f"/a/{rest}") == ("a", "a/%", 2, True, "20")


@pytest.mark.parametrize("pattern", ["/users/me", "/users/<name>"])
def test_a_test_reaches_the_route_that_it_adds_to_a_fixtures_application(store, pattern):
    test = f"""
        import flask, pytest
        @pytest.fixture
        def client():
            return flask.Flask("x").test_client()
        def test_me(app, client):
            @app.route("{pattern}")
            def own(): ...
            client.get("/users/me")
    """
    repos = store({"examples/app.py": SERVER, "tests/test_me.py": test})
    assert repos.rows("select handler_id from http_links") == [
        ("app:tests/test_me.py#test_me.own",)
    ]
