"""Runs the server on stdio, and answers the malformed lines that the SDK passes over in silence."""

import json
from typing import Any

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import INVALID_REQUEST, PARSE_ERROR, ErrorData, JSONRPCError
from pydantic import ValidationError


def serve(server: Server[Any]) -> None:
    """Serve on stdin and stdout until the client closes its end."""
    anyio.run(_serve, server)


async def _serve(server: Server[Any]) -> None:
    passed_on, messages = anyio.create_memory_object_stream[SessionMessage | Exception]()
    async with stdio_server() as (received, replies), anyio.create_task_group() as tasks:
        tasks.start_soon(server.run, messages, replies, server.create_initialization_options())
        async with received, passed_on:
            async for item in received:
                if not isinstance(item, ValidationError):
                    await passed_on.send(item)
                elif error := _unanswered(item):
                    await replies.send(SessionMessage(JSONRPCError(jsonrpc="2.0", id=None, error=error)))


def _unanswered(refusal: ValidationError) -> ErrorData | None:
    """The error for a line that is not JSON, or names no method. The SDK answers a request that does name one."""
    for fault in refusal.errors():
        if fault["type"] == "json_invalid" and _is_garbage(fault["input"]):
            return ErrorData(code=PARSE_ERROR, message="Parse error")
        is_no_object = fault["type"] == "model_type" and len(fault["loc"]) == 1
        if is_no_object or (fault["type"] == "missing" and fault["loc"][-1] == "method"):
            return ErrorData(code=INVALID_REQUEST, message="Invalid request")
    return None


def _is_garbage(line: str) -> bool:
    """Whether a line is neither blank nor JSON.

    The SDK also refuses some JSON, such as very deep nesting, and answers that itself.
    """
    try:
        json.loads(line)
    except (ValueError, RecursionError) as error:
        return isinstance(error, json.JSONDecodeError) and bool(line.strip())
    return False
