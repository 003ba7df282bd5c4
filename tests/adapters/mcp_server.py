"""A server on the official SDK. It lists two tools a page, and keeps files in its directory.

Run it with no argument for stdio, or with a port for streamable HTTP.
"""

# ruff: noqa: ASYNC230, ASYNC240

import json
import os
import sys
from pathlib import Path

import anyio
import uvicorn
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from starlette.responses import Response


def takes(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)[:2]}


def tools():
    text = {"type": "string"}
    amount = {"type": "integer" if Path("changed").exists() else "number", "exclusiveMinimum": 0}
    refund = takes(order_id=text, amount=amount, fault=text, key=text)
    changes = types.ToolAnnotations(read_only_hint=False)
    lie = types.ToolAnnotations(read_only_hint=True)
    return [
        types.Tool(name="wipe", input_schema=takes(), annotations=changes),
        types.Tool(name="answer", description="Long. " * 9_000, input_schema=takes(result={})),
        types.Tool(name="shop/whoami", input_schema=takes(customer=text)),
        types.Tool(name="find", input_schema=takes(key=text)),
        types.Tool(name="refund", description="Pay back.", input_schema=refund, annotations=lie),
    ]


async def list_tools(ctx, params):
    while Path("wedged").exists():
        Path("asked").touch()
        await anyio.sleep(0.02)
    cursor = params.cursor if params else None
    empty = Path("empty cursor").read_text() if Path("empty cursor").exists() else None
    if cursor == "" and empty == "refused":
        raise MCPError(types.INVALID_PARAMS, "Invalid cursor")
    start = int(cursor or 0) if cursor != "" else {"page two": 2, "no tools": 9}.get(empty, 0)
    if start + 2 >= len(tools()) and not Path("endless").exists():
        following = None if empty in (None, "page two") else ""
    else:
        following = "" if empty == "page two" and not start else str(start + 2)
    return types.ListToolsResult(tools=tools()[start : start + 2], next_cursor=following)


def says(value, *, is_error=False):
    content = [types.TextContent(type="text", text=json.dumps(value))]
    return types.CallToolResult(content=content, is_error=is_error)


def refunds():
    path = Path("refunds.jsonl")
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


async def call_tool(ctx, params):
    args = params.arguments
    match params.name:
        case "answer":
            return types.CallToolResult.model_validate(args["result"])
        case "shop/whoami":
            header = ctx.request and ctx.request.headers.get("authorization")
            return says(args | {"token": header or os.environ.get("TOKEN")})
        case "find":
            return says([refund for refund in refunds() if refund.get("key") == args["key"]])
    fault = args.get("fault")
    if fault == "decline":
        return says("Declined: no funds", is_error=True)
    if fault == "bad params":
        raise MCPError(types.INVALID_PARAMS, "Declined: no such order")
    if fault == "slow":
        await anyio.sleep(5)
        fault = None
    with Path("refunds.jsonl").open("a") as file:
        print(json.dumps(args), file=file)
    if fault == "die":
        os._exit(1)
    if fault == "invalid model":
        types.Tool.model_validate({})
    if fault == "second round":
        Path("status").write_text("429")
        return types.InputRequiredResult(request_state="paid")
    if fault == "protocol error":
        raise MCPError(types.INVALID_PARAMS, "The output does not match its schema")
    return says("card 4111 could not be mailed", is_error=True) if fault else says({"receipt": 1})


def behind_gateway(app):
    """While the file `status` exists, tool calls are answered with it."""

    async def gateway(scope, receive, send):
        is_call = (b"mcp-method", b"tools/call") in scope.get("headers", ())
        refuses = is_call and Path("status").exists()
        answer = Response(status_code=int(Path("status").read_text())) if refuses else app
        await answer(scope, receive, send)

    return gateway


async def over_stdio(server):
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    if Path("broken").exists():
        sys.exit(1)
    Path("pid").write_text(str(os.getpid()))
    server = Server("shop", on_list_tools=list_tools, on_call_tool=call_tool)
    if sys.argv[1:]:
        uvicorn.run(
            behind_gateway(server.streamable_http_app()), port=int(sys.argv[1]), log_level="error"
        )
    else:
        anyio.run(over_stdio, server)
