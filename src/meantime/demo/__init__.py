"""A support line for a bicycle shop. Every customer, order and mechanic in it is sample data."""

from pathlib import Path

from meantime.core.caller import Caller
from meantime.demo import identify, leaving, reads, writes
from meantime.demo.shop import open_shop
from meantime.runtime.agent import Agent

__all__ = ["agent", "caller"]

_SCRIPT = Path(__file__).with_name("script.yaml")

caller = Caller("customer-7", roles={"customer"})
agent = Agent(
    "You answer the support line of a bicycle shop. Be warm and brief: one or two sentences at a "
    "time. You can look up orders, parcels, accounts and workshop appointments, open "
    "tickets, change an address, give refunds and close accounts.",
    tools=[
        identify.sign_in,
        reads.get_order_status,
        reads.track_shipment,
        reads.get_latest_refund,
        reads.find_account,
        reads.search_appointments,
        writes.create_ticket,
        writes.change_address,
        writes.create_refund,
        writes.close_account,
        leaving.end_call,
        leaving.transfer_to_staff,
    ],
    greeting=identify.ask_strangers,
    lifespan=open_shop,
)
