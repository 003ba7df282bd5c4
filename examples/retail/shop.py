"""A homeware shop's own systems, in memory. Every customer, PIN and order is sample data."""

import hmac
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from decimal import Decimal

MOST_WRONG_PINS = 5


@dataclass(frozen=True)
class Item:
    id: str
    product: str
    price: Decimal
    english: str
    spanish: str

    def name(self, language):
        return self.spanish if language.startswith("es") else self.english


@dataclass
class Order:
    customer: str
    status: str
    items: list[str]


CATALOGUE = {
    item.id: item
    for item in (
        Item("lamp-white", "lamp", Decimal("34.50"), "the white lamp", "la lámpara blanca"),
        Item("lamp-brass", "lamp", Decimal("42.00"), "the brass lamp", "la lámpara de latón"),
        Item("kettle", "kettle", Decimal("28.00"), "the kettle", "el hervidor"),
        Item("rug", "rug", Decimal("240.00"), "the wool rug", "la alfombra de lana"),
        Item("vase", "vase", Decimal("19.00"), "the vase", "el jarrón"),
    )
}


class Shop:
    def __init__(self):
        self.reset()

    def reset(self):
        self._pins = {"41": "2468", "42": "1357"}
        self._wrong_pins = Counter()
        self.orders = {
            "5001": Order("41", "delivered", ["lamp-white", "kettle", "rug"]),
            "5002": Order("41", "on its way", ["vase"]),
            "6001": Order("42", "delivered", ["vase"]),
        }
        # By idempotency key, which is what makes a retry safe.
        self.payments = {}

    def accepts(self, customer, pin):
        """Calling again is free, so the account is locked after a few wrong PINs."""
        if customer not in self._pins or self._wrong_pins[customer] >= MOST_WRONG_PINS:
            return False
        is_right = hmac.compare_digest(pin, self._pins[customer])
        self._wrong_pins[customer] = 0 if is_right else self._wrong_pins[customer] + 1
        return is_right

    def change(self, order_id, *, remove, add, refund, key):
        """Changes an order and settles the money. False means that an item is no longer in it."""
        items = self.orders[order_id].items
        if key not in self.payments:
            if not set(remove) <= set(items):
                return False
            items[:] = [item for item in items if item not in remove] + add
            self.payments[key] = {"order_id": order_id, "refund": str(refund)}
        return True


def open_shop():
    return nullcontext(Shop())


# For the scenarios.


def reset(shop):
    shop.reset()


def state(shop):
    return {"items": shop.orders["5001"].items, "payments": list(shop.payments.values())}
