"""uvicorn, set up for calls."""

import socket
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from meantime.core.errors import ConfigError
from meantime.server.browser.call import MAX_MESSAGE_BYTES
from meantime.server.frames import BoundedWebSocket

# Left alone, the kernel would queue a minute of audio for a caller who has stopped reading.
_SEND_BUFFER_BYTES = 64 * 1024
_UNSENT_MILLISECONDS = 30_000


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise ConfigError(f"Cannot listen on {host}:{port}: {cause}.") from None
    # Each accepted socket inherits these.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNSENT_MILLISECONDS)
    return listener


def server(app: ASGIApp, **settings: Any) -> uvicorn.Server:
    ours: dict[str, Any] = {
        "ws": BoundedWebSocket,
        "ws_per_message_deflate": False,
        # Above our own limit, which comes with an explanation.
        "ws_max_size": 2 * MAX_MESSAGE_BYTES,
        "ws_ping_interval": 10,
        "ws_ping_timeout": 15,
        "timeout_graceful_shutdown": 5,
        "log_config": None,
        "access_log": False,
        "server_header": False,
    }
    return uvicorn.Server(uvicorn.Config(app, **ours | settings))
