"""The same agent on the OpenAI Realtime protocol, which adds resampling and more events."""

from benchmarks.peers import shop
from benchmarks.peers.contestants import meantime
from meantime import OpenAIRealtime

PACKAGE = "meantime"
RESAMPLES = True


def ready():
    return meantime.ready(OpenAIRealtime(api_key=shop.KEY, base_url=f"{shop.base_url()}/v1"))
