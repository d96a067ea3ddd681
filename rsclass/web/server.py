"""A server on loopback, in a thread of its own."""

from __future__ import annotations

import os
import socket
import threading

import uvicorn
from starlette.types import ASGIApp

from rsclass.base.errors import InputError

HOST = "127.0.0.1"

_MOST_CONNECTIONS = 200
_MOST_HEADER_BYTES = 2**16
_SECONDS_TO_STOP = 2


def listen(port: int) -> socket.socket:
    """With port 0, on any that is free. Naming TCP lets asyncio turn off Nagle's delay of 40 ms."""
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if os.name == "posix":  # on Windows it would let another program share the port
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((HOST, port))
        listener.listen()
    except OSError as error:
        listener.close()
        raise InputError(f"Cannot listen on port {port}: {error.strerror}. Choose another with `port=`.") from error
    return listener


class Server:
    def __init__(self, app: ASGIApp, listener: socket.socket) -> None:
        config = uvicorn.Config(
            app,
            loop="asyncio",
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,  # addresses hold the token
            server_header=False,
            proxy_headers=False,
            limit_concurrency=_MOST_CONNECTIONS,
            h11_max_incomplete_event_size=_MOST_HEADER_BYTES,
            timeout_graceful_shutdown=_SECONDS_TO_STOP,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), name="studio", daemon=True)
        self._thread.start()

    def wait(self) -> None:
        while self._thread.is_alive():
            self._thread.join(0.5)  # on Windows, Ctrl-C does not end a wait without a limit

    def stop(self) -> None:
        self._server.should_exit = True
        self._thread.join(2 * _SECONDS_TO_STOP)
