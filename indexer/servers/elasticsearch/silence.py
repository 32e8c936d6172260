"""Connections that notice a server's machine is gone, which sends no word of that.

A time-out alone cannot tell it from a slow answer: it would wait as long, or for ever on a merge.
"""

import errno
import socket

from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import ConnectTimeoutError, NewConnectionError

_CONNECT_SECONDS = 5
# The other machine's kernel answers these probes, however busy the server is.
_PROBING = {
    "TCP_KEEPIDLE": 10,
    "TCP_KEEPALIVE": 10,  # Its name on macOS.
    "TCP_KEEPINTVL": 5,
    "TCP_KEEPCNT": 4,
    "TCP_USER_TIMEOUT": 30_000,  # As long, in ms, while sent data waits for its receipt.
}


class _Watched(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        # urllib3's own time for connecting also bounds the sending of a request.
        usual = self.timeout if isinstance(self.timeout, float | int) else None
        self.timeout = min(usual or _CONNECT_SECONDS, _CONNECT_SECONDS)
        try:
            connection = super()._new_conn()
        except NewConnectionError:
            raise
        except ConnectTimeoutError as error:
            raise NewConnectionError(self, "It takes no connection.") from error
        finally:
            self.timeout = usual
        connection.settimeout(usual)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _PROBING.items():
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
        return connection


class _WatchedWithTls(_Watched, HTTPSConnection):
    pass


def watch(pool: HTTPConnectionPool) -> None:
    pool.ConnectionCls = _WatchedWithTls if isinstance(pool, HTTPSConnectionPool) else _Watched


def has_gone_silent(error: BaseException | None) -> bool:
    """Python reports that as it does a time-out of its own, which has no number."""
    while error and getattr(error, "errno", None) != errno.ETIMEDOUT:
        error = error.__cause__ or error.__context__
    return error is not None
