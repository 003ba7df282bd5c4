"""Digests that say when two callers, or two requests, are the same."""

import hashlib
import json
from typing import Any

from meantime.core.caller import Caller


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def subject_of(caller: Caller, conversation_id: str) -> str:
    if caller.id is None:
        return digest("conversation", conversation_id)
    return digest("caller", caller.tenant, caller.id)
