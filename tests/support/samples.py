"""Input that several tests share."""

import os

SEED = os.environ.get("LOREHOUSE_TEST_SEED", "0")

SHOP = {
    "shop/billing.py": (
        "def charge_card(order):\n"
        '    """Charge the card, retrying a declined payment twice."""\n'
        "    return order.total\n"
    ),
    "shop/shipping.py": "class Parcel:\n    def weigh(self):\n        return 3\n",
    "README.md": "# Shop\n\n## Refunds\n\nRefunds reach the customer within five days.\n",
}
