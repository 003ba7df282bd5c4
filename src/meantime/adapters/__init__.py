"""meantime's tools in other frameworks, and other systems as meantime's tools.

Each module needs its framework installed: `genai`, `pipecat`, `livekit`, `adk`, `mcp`, `temporal`.
"""

from meantime.adapters._shared.bridge import Bridge

__all__ = ["Bridge"]
