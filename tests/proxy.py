"""A proxy before a real node, for the faults of gateways and of security that it cannot show."""

import gzip
import threading
from contextlib import contextmanager
from email.message import Message
from http.client import HTTPConnection, HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit

from indexer.servers.elasticsearch.connection import Server

DROP = "drop"
FORBIDDEN = (403, b'{"error": {"type": "security_exception", "reason": "no permissions"}}')


class Request(NamedTuple):
    method: str
    path: str
    body: bytes
    authorization: str | None
    headers: Message
    sent: bytes
    """The body before it was decompressed."""


@contextmanager
def proxy(url, interfere=lambda request: None, prefix=""):
    """Yields its URL. `interfere` returns None to pass a request on, DROP, or (status, body)."""
    server = Server.at([url]) if url else None

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = sent = self.rfile.read(int(self.headers.get("content-length", 0)))
            if self.headers.get("content-encoding") == "gzip":
                body = gzip.decompress(body)
            way_in = self.headers["authorization"]
            request = Request(self.command, self.path, body, way_in, self.headers, sent)
            answer = interfere(request) or self.ask_node(body)
            if answer == DROP:
                return
            status, content = answer
            self.send_response(status)
            self.send_header("content-type", "application/json" if b"{" in content else "text/html")
            self.end_headers()
            self.wfile.write(content)

        def ask_node(self, body):
            parts = urlsplit(server.urls[0])
            secure = parts.scheme == "https"
            node = (HTTPSConnection if secure else HTTPConnection)(parts.netloc)
            headers = {"content-type": self.headers.get("content-type", "application/json")}
            if server.authorization:
                headers["authorization"] = server.authorization
            node.request(self.command, self.path.removeprefix(prefix), body, headers)
            with node.getresponse() as response:
                answer = response.status, response.read()
            node.close()
            return answer

        do_GET = do_PUT = do_POST = do_DELETE = relay

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as front:
        threading.Thread(target=front.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{front.server_port}{prefix}"
        finally:
            front.shutdown()
