SHOP = {
    "shop/__init__.py": """
        from flask import Flask
        from shop import admin

        def create_app():
            app = Flask(__name__)
            app.register_blueprint(admin.pages, url_prefix="/staff")
            return app
    """,
    "shop/admin.py": """
        from flask import Blueprint
        from shop.auth import check_staff
        from shop.orders import orders

        pages = Blueprint("admin", __name__, url_prefix="/replaced")
        pages.before_request(check_staff)
        pages.register_blueprint(orders)
    """,
    "shop/auth.py": "def check_staff(): ...",
    "shop/orders.py": """
        import flask

        orders = flask.Blueprint("orders", __name__, url_prefix="/orders")

        @orders.route("/<int:id>", methods=["GET", "DELETE"])
        def order(id): ...
    """,
}


def test_prefixes_and_hooks_are_composed_across_files(store):
    assert store(SHOP).rows("select * exclude (repo) from routes where method = 'DELETE'") == [
        (
            *("shop/orders.py", 5, "flask", "DELETE", "/staff/orders/<int:id>", "order"),
            *("app:shop/orders.py#order", ["check_staff"], ["app:shop/auth.py#check_staff"]),
        )
    ]


def test_editing_a_prefix_or_guard_elsewhere_gives_the_rows_of_a_fresh_sync(store):
    edited = SHOP | {
        "shop/__init__.py": SHOP["shop/__init__.py"].replace("/staff", "/office"),
        "shop/auth.py": "from shop.rules import check_staff",
        "shop/rules.py": "def check_staff(): ...",
    }
    store(SHOP)
    store(edited)
    repos = store(edited, "fresh")

    columns = "path, line, method, pattern, guards, replace(guard_ids[1], repo, '')"
    rows = repos.rows(f"select {columns} from routes where repo = 'app'")
    assert rows == repos.rows(f"select {columns} from routes where repo = 'fresh'")
    assert rows[0][3:] == ("/office/orders/<int:id>", ["check_staff"], ":shop/rules.py#check_staff")


def test_a_decorator_above_the_route_does_not_guard_it(store):
    app = """
        from flask import Flask
        from flask_login import login_required
        app = Flask(__name__)

        @app.get("/safe")
        @app.get("/also-safe")
        @login_required
        def safe(): ...

        @login_required
        @app.post("/open")
        def careless(): ...
    """
    assert store({"app.py": app}).routes() == [
        "GET /also-safe login_required > safe",
        "GET /safe login_required > safe",
        "POST /open careless",
    ]


def test_a_hook_that_may_not_be_registered_is_no_guard(store):
    app = """
        import flask
        def check(): ...
        def create_app(strict):
            app = flask.Flask(__name__)
            if strict:
                app.before_request(check)
            @app.route("/")
            def home(): ...
            return app
    """
    test = """
        from app import check, create_app
        def test_strictly():
            app = create_app(False)
            app.before_request(check)
    """
    assert store({"app.py": app, "test_app.py": test}).routes() == ["GET / home"]


def test_a_blueprint_mounted_twice_has_each_mounts_own_guards(store):
    app = """
        from flask import Blueprint, Flask
        class Site(Flask): ...
        site = Site("site")
        notes = Blueprint("notes", __name__)
        private = Blueprint("private", __name__, url_prefix="/private")

        @private.before_request
        def check(): ...

        @notes.get("/notes")
        def index(): ...

        private.register_blueprint(notes)
        for each in (private, notes):
            site.register_blueprint(each)
    """
    assert store({"app.py": app}).routes() == [
        "GET /notes index",
        "GET /private/notes check > index",
    ]


def test_a_method_view_has_a_route_for_each_method(store):
    app = """
        from flask import Flask
        from flask.views import MethodView
        from auth import audited, signed_in, staff

        class Item(MethodView):
            decorators = [audited]
            def get(self): ...
            @staff
            def put(self): ...

        app = Flask(__name__)
        app.add_url_rule("/item", view_func=signed_in(Item.as_view("item")))
    """
    assert store({"app.py": app}).routes() == [
        "GET /item signed_in > audited > Item.get",
        "PUT /item signed_in > audited > staff > Item.put",
    ]


def test_only_what_resolves_to_an_application_has_routes(store):
    app = """
        import bottle, flask

        def add_pages(target):
            @target.route("/passed")
            def passed(): ...

        def add_others(target):
            @target.route("/never")
            def never(): ...

        app = bottle.Bottle()
        add_pages(flask.Flask("site"))

        @app.route("/bottle")
        def other(): ...
    """
    assert store({"app.py": app}).routes() == ["GET /passed passed"]
