"""The listening socket, and uvicorn on it."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread
from typing import Self

import uvicorn
from fastapi import FastAPI

from indexer.common.addresses import joined
from indexer.common.errors import SetupError
from indexer.servers.elasticsearch.addresses import is_loopback

_SECONDS_TO_FINISH = 3


class Listener:
    """Takes the port at once, so that a fault shows before a search server is started."""

    def __init__(self, host: str, port: int) -> None:
        self._socket = _listen(host.strip("[]"), port)
        address, self.port = self._socket.getsockname()[:2]
        self.public = not is_loopback(address)
        # No browser opens the address that stands for all of them.
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        self.url = f"http://{joined(name, self.port)}/"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    @contextmanager
    def serving(self, app: FastAPI) -> Iterator[Thread]:
        """Answers requests for as long as the block runs.

        In a daemon thread, so that a request that waits for a stalled search server cannot keep
        the process alive.
        """
        config = uvicorn.Config(
            app, log_level="error", access_log=False, server_header=False, lifespan="off", ws="none"
        )
        server = uvicorn.Server(config)
        thread = Thread(target=server.run, args=([self._socket],), daemon=True)
        thread.start()
        try:
            yield thread
        finally:
            server.should_exit = True
            thread.join(_SECONDS_TO_FINISH)


def _listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise SetupError(
            f"`host` {host!r} is no known name or address. Give one such as 127.0.0.1 or 0.0.0.0."
        ) from None
    # IPv4 first, since `localhost` may name ::1 on a machine without IPv6.
    family, *_, address = min(found, key=lambda one: one[0] != socket.AF_INET)
    try:
        listening = socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            cause = (
                f"Port {port} is in use: give another with `port`, or `port=0` for any free one."
            )
        elif error.errno == errno.EACCES:
            cause = f"This account may not listen on port {port}. Give a `port` above 1023."
        else:
            cause = f"This machine cannot listen on {host}. Give one of its addresses with `host`."
        raise SetupError(cause) from None
    # asyncio does this only for sockets of its own. Without it, each body waits up to 40 ms for
    # the client to acknowledge the headers.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
