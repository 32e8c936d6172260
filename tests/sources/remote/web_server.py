"""A web server that shows faults on request, and counts what it sends."""

import re
import threading
import time
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class WebServer(ThreadingHTTPServer):
    """`faults` holds one entry for each coming GET, which is None or one of these:

    a status, or a status and its headers; "drop" or "stall", before any answer;
    ("cut", N), after N bytes of the body; a function, which is called before answering.
    """

    ranges = head = stamps = total = True
    framing = "length"  # Or "chunks", or "close".
    authorization = None
    delay = 0
    forbidden = ()

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.redirects, self.extra_headers = {}, {}, {}
        self.faults, self.requests = [], []
        self.sent = self.waiting = self.most_waiting = 0
        self.lock = threading.Lock()

    def put(self, name, content):
        self.files[f"/{name}"] = content
        return f"{self.url}/{name}"

    def behave(self, **settings):
        vars(self).update(settings)

    @property
    def gets(self):
        return [path for method, path in self.requests if method == "GET"]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self.server.requests.append(("HEAD", self.path))
        self.answer() if self.server.head else self.begin(405, {"Content-Length": 0})

    def do_GET(self):
        server = self.server
        with server.lock:
            server.requests.append(("GET", self.path))
            fault = server.faults.pop(0) if server.faults else None
            server.waiting += 1
            server.most_waiting = max(server.most_waiting, server.waiting)
        time.sleep(server.delay)
        with server.lock:
            server.waiting -= 1
        self.close_connection = True
        with suppress(ConnectionError):
            match fault:
                case "drop":
                    pass
                case "stall":
                    self.rfile.read(1)
                case ("cut", count):
                    self.answer(count)
                case int(status):
                    self.begin(status, {"Content-Length": 0})
                case (status, headers):
                    self.begin(status, {"Content-Length": 0} | headers)
                case _:
                    if fault:
                        fault()
                    self.answer()

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Connection": "close"}).items():
            self.send_header(name, str(value))
        self.end_headers()

    def answer(self, cut=None):
        server, path = self.server, unquote(self.path.partition("?")[0])
        if server.authorization not in (None, self.headers["Authorization"]):
            return self.begin(401, {"Content-Length": 0})
        # A file may be chosen by the first parameter.
        path = chosen if (chosen := self.path.partition("&")[0]) in server.files else path
        if path in server.forbidden:
            return self.begin(403, {"Content-Length": 0})
        if path in server.redirects:
            return self.begin(302, {"Location": server.redirects[path], "Content-Length": 0})
        if path not in server.files:
            return self.begin(404, {"Content-Length": 0})
        status, body, headers = 200, memoryview(server.files[path]), dict(server.extra_headers)
        if server.stamps:
            headers["ETag"] = f'"{zlib.crc32(body)}"'
        if server.ranges and (span := re.match(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")):
            start, stop = int(span[1]), min(int(span[2]) + 1, len(body))
            total = len(body) if server.total else "*"
            if start >= len(body):
                return self.begin(416, {"Content-Range": f"bytes */{total}", "Content-Length": 0})
            headers["Content-Range"] = f"bytes {start}-{stop - 1}/{total}"
            status, body = 206, body[start:stop]
        framing = {
            "length": {"Content-Length": len(body)},
            "chunks": {"Transfer-Encoding": "chunked"},
        }
        self.begin(status, headers | framing.get(server.framing, {}))
        if self.command == "GET":
            self.send_body(body, cut)
        return None

    def send_body(self, body, cut):
        with self.server.lock:
            self.server.sent += len(body[:cut])
        chunked = self.server.framing == "chunks" and len(body)
        if chunked:
            self.wfile.write(b"%x\r\n" % len(body))
        self.wfile.write(body[:cut])
        if self.server.framing == "chunks" and cut is None:
            self.wfile.write(b"\r\n0\r\n\r\n" if chunked else b"0\r\n\r\n")


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
