"""Code with callers, callees and an override, and a short way to keep a fact about it."""

from lorehouse.memory.evidence import anchors_for
from lorehouse.memory.storage import writing
from tests.support.memory import ADA, make_fact

TILL = {
    "pyproject.toml": '[project]\nname = "shop"\n',
    "shop/__init__.py": "",
    "shop/tax.py": "def vat(amount):\n    rate = 20\n    return round(amount * rate / 100, 2)\n",
    "shop/cart.py": (
        "from shop.tax import vat\n\n\nclass Cart:\n"
        "    def total(self, net):\n        return net + vat(net)\n"
    ),
    "shop/gift.py": (
        "from shop.cart import Cart\n\n\nclass Gift(Cart):\n"
        "    def total(self, net):\n        return 0\n"
    ),
    "shop/views.py": (
        "from shop.cart import Cart\n\n\ndef checkout(net):\n    return Cart().total(net)\n\n\n"
        "def route():\n    return checkout(5)\n"
    ),
    "shop/post.py": "def weigh(parcel):\n    return sum(each.grams for each in parcel.items)\n",
}


def keep(place, text, *sources, **fields):
    with writing(place, ADA, "Save a fact") as notebook:
        fact = make_fact(text, evidence=anchors_for(place, notebook, sources), **fields)
        notebook.put([fact])
    return fact
