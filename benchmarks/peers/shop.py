"""The agent that every contestant runs."""

import os

MODEL = "gemini-3.8-live"
INSTRUCTIONS = "You are the support line of a bicycle shop."
KEY = "dummy"
STATUS = "shipped"
# The variable that gives meantime more tools than the two below.
TOOLS = "SHOP_TOOLS"
# The variable that names the workload, to the server and to the contestant.
WORKLOAD = "SHOP_WORKLOAD"
IS_REALISTIC = os.environ.get(WORKLOAD) == "realistic"
# Only a contestant that asks for consent has this in its instructions.
CONSENT = "Refunds are read back to the caller."
_PARTS = ("Brass bell", "Inner tube, 700c", "Brake pads", "Chain, 11-speed", "Rear light")


def base_url() -> str:
    return os.environ["GOOGLE_GEMINI_BASE_URL"]


async def look_up_order(order_id: str) -> dict:
    """Look up where an order is."""
    found = {"order_id": order_id, "status": STATUS}
    return found | _details(int(order_id)) if IS_REALISTIC else found


async def refund_order(order_id: str, amount: float) -> dict:
    """Refund part or all of an order."""
    return {"order_id": order_id, "refunded": amount}


def _details(order: int) -> dict:
    """2 kB of ids, prices and dates, which differ from one order to the next."""
    items = [
        {
            "sku": f"BK-{order * 7 + line * 131}",
            "name": _PARTS[(order + line) % len(_PARTS)],
            "quantity": 1 + line % 3,
            "price": (order * 13 + line * 457) % 9000 / 100,
            "packed_on": f"2026-03-{1 + (order + line) % 28:02}",
            "parcel": f"1Z{order * 7919 + line:010}",
        }
        for line in range(15)
    ]
    return {"arrives": "Friday", "items": items}
