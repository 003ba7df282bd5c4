"""Keeps tools under test from reaching other machines by accident."""

import asyncio
import functools
import ipaddress
import socket
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from meantime.core.errors import ConfigError


@dataclass
class _NetworkRules:
    allowed: frozenset[str]
    refused: list[str] = field(default_factory=list)
    blocking_connections: int = 0


_in_force: list[_NetworkRules] = []
_is_exempt = ContextVar("is_exempt", default=False)


def is_exempt() -> bool:
    return _is_exempt.get()


@contextmanager
def exempt() -> Iterator[None]:
    """For reaching the models that the user named. Tasks started here are exempt too."""
    token = _is_exempt.set(True)
    try:
        yield
    finally:
        _is_exempt.reset(token)


@contextmanager
def restricted(allowed: Collection[str]) -> Iterator[list[str]]:
    """Yields the hosts that were refused. It covers Python's sockets, on every thread."""
    _install()
    rules = _NetworkRules(frozenset(name for host in allowed for name in _names_of(host)))
    _in_force.append(rules)
    try:
        yield rules.refused
    finally:
        _in_force.remove(rules)


def blocking_connections() -> int:
    """How many blocking sockets have connected on an event loop's thread while `restricted`."""
    return _in_force[-1].blocking_connections if _in_force else 0


@functools.cache
def _names_of(host: str) -> list[str]:
    try:
        return [host.lower(), *(str(found[4][0]) for found in socket.getaddrinfo(host, None))]
    except (OSError, UnicodeError):
        raise ConfigError(f"Cannot find the host {host!r}. Give a name without a port.") from None


@functools.cache
def _install() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if not _in_force or is_exempt():
        return
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = args[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    name = (host.decode() if isinstance(host, bytes) else str(host or "localhost")).lower()
    rules = _in_force[-1]
    if event == "socket.connect" and asyncio._get_running_loop() and args[0].getblocking():
        rules.blocking_connections += 1
    if name not in rules.allowed and not is_loopback(name):
        rules.refused.append(name)
        raise PermissionError(f"A scenario may not reach {name}.")


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
