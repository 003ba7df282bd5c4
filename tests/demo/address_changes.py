"""Model-written ways to ask the demo for a new address: the caller's turns, and the address."""

from contextlib import asynccontextmanager

from meantime import demo, events
from meantime.emulator import Emulator, Script
from tests.harness import join

ELM, OAK = "12 Elm Street", "48 Oak Avenue"
PHRASINGS = [
    (["Change my address to 12 Elm Street.", "Yes, that looks correct."], ELM),
    (["I've moved. My new address is 48 Oak Avenue.", "yes please change it"], OAK),
    (["Can you update my delivery address to 12 Elm Street, please?", "yes, all good"], ELM),
    (["I need to change my address.", "It's 48 Oak Avenue.", "Yes that's the right address"], OAK),
    (["um hi so I just moved to 12 Elm Street", "uh yeah go ahead"], ELM),
    (["Please send my orders to 48 Oak Avenue from now on.", "Sounds good, thanks."], OAK),
    (["I'd like my address to be changed to 12 Elm Street", "That's right."], ELM),
    (["Hello, I live at 48 Oak Avenue now. Could you update that?", "Sure."], OAK),
    (["Change it from 1 Example Street to 12 Elm Street", "Perfect, thank you."], ELM),
    (["the address on my account is wrong", "uh 48 Oak Avenue", "yep that's it"], OAK),
    (["My address should be 12 Elm Street.", "Yes. How long will it take?"], ELM),
    (["could you put 48 Oak Avenue as my address", "oh yes please"], OAK),
]


@asynccontextmanager
async def on_the_demo(**options):
    async with (
        Emulator(Script.load(demo._SCRIPT), **options) as emulator,
        demo.agent,
        join(demo.agent, emulator, caller=demo.caller) as line,
    ):
        yield line


def addresses_set(line):
    outcomes = [event.outcome for event in line.of(events.WriteChanged)]
    return [outcome.arguments["address"] for outcome in outcomes if outcome.status == "ok"]
