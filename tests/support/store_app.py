"""A small web application, with one route that forgets its authorisation check."""

STORE_APP = {
    "CODEOWNERS": "* @shop/all\n/store/orders.py @shop/orders\n",
    "store/__init__.py": "",
    "store/auth.py": '''\
import os


def require_admin():
    """Stop unless the user is an administrator."""
    return os.environ["ADMIN_GROUP"]


def admin_only(view):
    def checked():
        require_admin()
        return view()

    return checked
''',
    "store/orders.py": """\
LIMIT = 3


class Storage:
    def erase(self):
        return LIMIT


class Archive(Storage):
    def erase(self):
        return super().erase()


def purge(storage: Storage):
    return storage.erase()


def purge_any(thing):
    return thing.erase()


def total():
    return 0
""",
    "store/web.py": """\
from flask import Blueprint, Flask

from store import orders
from store.auth import admin_only, require_admin

app = Flask(__name__)
staff = Blueprint("staff", __name__, url_prefix="/staff")
staff.before_request(require_admin)


@app.post("/decorated")
@admin_only
def decorated():
    orders.purge(orders.Storage())


@app.post("/checked")
def checked_first():
    require_admin()
    orders.purge(orders.Storage())


@staff.post("/purge")
def behind_middleware():
    orders.purge(orders.Storage())


@app.post("/late")
def checked_too_late():
    orders.purge(orders.Storage())
    require_admin()


@admin_only
@app.post("/misordered")
def decorated_above_the_route():
    orders.purge(orders.Storage())


@app.post("/open")
def forgotten():
    clean_up()


def clean_up():
    orders.purge(orders.Storage())


app.register_blueprint(staff)
""",
    "store/cron.py": "from store.web import clean_up\n\nclean_up()\n",
    "store/reports.py": "def total():\n    return 1\n",
    "tests/test_orders.py": """\
from store.orders import Storage, purge, purge_any


def test_purge():
    assert purge(Storage())


def test_purge_any():
    assert purge_any(Storage())


def test_nothing():
    assert True
""",
}
