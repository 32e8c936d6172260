"""A connection on which the node proves itself before it is sent anything.

Any user can take the port of a node that has ended, also in the middle of a run.
"""

import hmac
import http.client
import secrets
import socket
from typing import Any

from urllib3.connection import HTTPConnection
from urllib3.exceptions import ConnectTimeoutError

from indexer.servers.local_node.secret import key_of


class ProvenConnection(HTTPConnection):
    """Each request must have the header `authorization`, which says what node is meant."""

    def request(self, method: str, url: str, *body: Any, **options: Any) -> None:
        if self.sock is None:
            self.connect()
            try:
                self._challenge(key_of(options["headers"]["authorization"]))
            except BaseException:
                self.close()
                raise
        super().request(method, url, *body, **options)

    def _challenge(self, key: bytes) -> None:
        assert isinstance(self.sock, socket.socket)
        challenge = secrets.token_hex(16)
        ends = [f"{end[0]}:{end[1]}" for end in (self.sock.getsockname(), self.sock.getpeername())]
        wanted = hmac.new(key, " ".join(["proof", *ends, challenge]).encode(), "sha256")
        head = f"GET / HTTP/1.1\r\nHost: {ends[1]}\r\nWarcdex-Challenge: {challenge}\r\n\r\n"
        self.sock.sendall(head.encode())
        with http.client.HTTPResponse(self.sock) as answer:
            try:
                answer.begin()
            except TimeoutError:
                raise ConnectTimeoutError(self, "The local node does not answer.") from None
            shown = answer.getheader("Warcdex-Proof", "")
        if not hmac.compare_digest(shown.encode(), wanted.hexdigest().encode()):
            raise ConnectionError(f"What answers at {ends[1]} is not the local node.")
