"""What an MCP server answered, as data of a bounded size."""

from typing import Any

import msgspec
from mcp.types import CallToolResult, ContentBlock, EmbeddedResource, TextContent

from meantime.core.text import sendable, shortened

_MAX_CHARACTERS = 1_000_000
_MAX_ERROR = 500


def value_of(result: CallToolResult) -> Any:
    value: Any = result.structured_content
    if value is None:
        values = [_parsed(_text(block)) for block in result.content]
        value = values[0] if len(values) == 1 else values
    elif isinstance(value, dict) and value.keys() == {"result"}:
        # How the SDK's servers wrap whatever is not an object.
        value = _parsed(value["result"])
    # Filtering walks the whole result, on the loop that carries the audio.
    if len(encoded := msgspec.json.encode(value)) > _MAX_CHARACTERS:
        return (value if isinstance(value, str) else encoded.decode())[:_MAX_CHARACTERS]
    return value


def error_of(result: CallToolResult) -> str:
    return shortened(sendable(" ".join(map(_text, result.content))), _MAX_ERROR)


def _text(block: ContentBlock) -> str:
    if isinstance(block, TextContent):
        return block.text
    if isinstance(block, EmbeddedResource) and hasattr(block.resource, "text"):
        return block.resource.text
    return f"[{block.type} left out]"


def _parsed(value: Any) -> Any:
    """Older servers send JSON as text, in which `expose` could find no fields."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return msgspec.json.decode(value)
        except (ValueError, RecursionError):
            pass
    return value
