"""Where the search server is, and a client that works with Elasticsearch and OpenSearch alike."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from elastic_transport import HttpHeaders, Urllib3HttpNode
from elasticsearch import (
    ApiError,
    AuthorizationException,
    ConnectionTimeout,
    Elasticsearch,
    SerializationError,
    SSLError,
    TransportError,
)

from indexer.document.errors import SetupError, WarcdexError

_ADDRESS = re.compile(r"(?:(?P<scheme>\w+)://)?(?:(?P<account>.*)@)?(?P<place>.*)", re.DOTALL)
_SCHEME_PORTS = {"http": 80, "https": 443}
_BARE_HOST_PORT = 9200
_OLDEST_ELASTICSEARCH = (7, 10)
_GREETING_SECONDS = 5
# Longer than the minute for which a server itself waits for a missing index shard.
_REQUEST_SECONDS = 90


@dataclass(frozen=True)
class Server:
    urls: tuple[str, ...]
    """The nodes of one cluster, without credentials."""
    local: bool = False
    credentials: tuple[str, str] | None = field(default=None, repr=False)
    timeout: float | None = None
    """The seconds to wait for any answer, if the user has chosen them."""

    @classmethod
    def at(cls, addresses: str | Sequence[str]) -> Self:
        """The server that `--es` values name. With none it is the local node, which is started."""
        if not addresses:
            from indexer.engine.node import ensure_running

            return cls((ensure_running(),), local=True)
        values = [addresses] if isinstance(addresses, str) else addresses
        parsed = [_parse(address) for value in values for address in _split(value)]
        accounts = {account for _, account in parsed if account}
        if len(accounts) > 1:
            raise SetupError("The --es addresses hold different credentials. Give one account.")
        urls = tuple(dict.fromkeys(url for url, _ in parsed))
        return cls(urls, credentials=accounts.pop() if accounts else None)

    def __str__(self) -> str:
        return ", ".join(self.urls)


def _split(value: str) -> list[str]:
    addresses = [address.strip() for address in value.split(",") if address.strip()]
    if not addresses:
        raise SetupError("--es is empty. Give an address, or leave it out to use the local node.")
    if "@" in value and "@" not in addresses[0]:
        # The start of a password would be taken for a host, and be shown as one.
        raise SetupError(
            "--es has a comma before its credentials. Put them on the first address, "
            "and write a comma in a password as %2C."
        )
    return addresses


def _parse(address: str) -> tuple[str, tuple[str, str] | None]:
    match = _ADDRESS.fullmatch(address)
    assert match
    scheme = (match["scheme"] or "http").lower()
    # No message quotes the address: a mistyped one can hold a password in any of its parts.
    invalid = SetupError(
        "An --es address is not valid. Write HOST, HOST:PORT or "
        "http[s]://[USER:PASSWORD@]HOST[:PORT][/PATH]."
    )
    try:
        parts = urlsplit(f"//{match['place']}")
        host, port = parts.hostname or "", parts.port
    except ValueError:
        raise invalid from None
    if scheme not in _SCHEME_PORTS or not re.fullmatch(r"[\w.:-]+", host) or parts.query:
        raise invalid
    if port is None:
        port = _SCHEME_PORTS[scheme] if match["scheme"] else _BARE_HOST_PORT
    url = f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}{parts.path.rstrip('/')}"
    if not match["account"]:
        return url, None
    user, _, password = match["account"].partition(":")
    return url, (unquote(user), unquote(password))


class _AnyServerNode(Urllib3HttpNode):
    """The client's own media types and product check suit only Elasticsearch of its version."""

    def perform_request(
        self,
        method: str,
        target: str,
        body: bytes | None = None,
        headers: HttpHeaders | None = None,
        request_timeout: Any = None,
    ) -> Any:
        plain = HttpHeaders(headers or {})
        plain["accept"] = "application/json"
        if sent := plain.get("content-type"):
            plain["content-type"] = f"application/{'x-ndjson' if 'ndjson' in sent else 'json'}"
        response = super().perform_request(method, target, body, plain, request_timeout)
        response.meta.headers["x-elastic-product"] = "Elasticsearch"
        # The client would print deprecation notes as Python warnings, in every worker.
        response.meta.headers.pop("warning", None)
        return response


def connect(server: Server) -> Elasticsearch:
    """A client that tries each node once. To wait and try again is up to the caller."""
    return Elasticsearch(
        list(server.urls),
        basic_auth=server.credentials,
        node_class=_AnyServerNode,
        request_timeout=server.timeout or _REQUEST_SECONDS,
        max_retries=len(server.urls) - 1,
        retry_on_status=(),
        retry_on_timeout=True,
        retry_backoff_base=0,
        # Over loopback, gzip costs more than it saves.
        http_compress=not server.local,
        http_compress_level=1,
    )


@contextmanager
def session(
    server: Server, error_class: type[WarcdexError] = SetupError
) -> Iterator[Elasticsearch]:
    """A client for a server that has been seen to answer. Its errors come out as messages."""
    with connect(server) as client:
        try:
            _greet(client, server)
            yield client
        except (ApiError, TransportError) as error:
            raise error_class(describe(error, server)) from None


def _greet(client: Elasticsearch, server: Server) -> None:
    try:
        seconds = server.timeout or _GREETING_SECONDS
        version = client.options(request_timeout=seconds).info()["version"]
        number = tuple(int(part) for part in version["number"].split(".")[:2])
    except AuthorizationException:
        return  # The account may be allowed its own indexes and nothing else.
    except (ApiError, SerializationError, AttributeError, KeyError, TypeError, ValueError) as error:
        if isinstance(error, ApiError) and error.status_code not in (400, 404, 405):
            raise
        raise SetupError(
            f"{server} answers, but not as Elasticsearch or OpenSearch. "
            "Check the port and the path in --es."
        ) from None
    if "distribution" not in version and number < _OLDEST_ELASTICSEARCH:
        raise SetupError(
            f"{server} runs Elasticsearch {version['number']}, which is too old. "
            "Use Elasticsearch 7.10 or later, or OpenSearch."
        )


def describe(error: ApiError | TransportError, server: Server) -> str:
    """The cause of a failed request and its remedy."""
    if isinstance(error, ApiError):
        if error.status_code == 401:
            return (
                f"{server} needs a valid user and password. "
                "Give them as --es https://USER:PASSWORD@HOST:PORT."
            )
        return f"{server} refused a request ({refusal(error)})."
    if isinstance(error, SSLError):
        return (
            f"No secure connection to {server} could be made ({error.message}). "
            "Check its certificate, and that it uses https."
        )
    if isinstance(error, SerializationError):
        return f"{server} sent an answer that is not JSON. Check any proxy in front of it."
    cause = "does not answer in time" if isinstance(error, ConnectionTimeout) else "is unreachable"
    if server.local:
        return f"The local node at {server} {cause}. See `warcdex node status`."
    return (
        f"The search server at {server} {cause}. "
        "Check that it runs, and the address in --es (http or https, host and port)."
    )


def refusal(error: ApiError) -> str:
    details = error.body.get("error") if isinstance(error.body, dict) else None
    return reason(error.status_code, details)


def reason(status: int, details: object) -> str:
    """One line from the `error` member of an answer, with its innermost cause."""
    if not isinstance(details, dict):
        return f"HTTP {status}"
    cause = details
    while isinstance(cause.get("caused_by"), dict):
        cause = cause["caused_by"]
    sentences = dict.fromkeys(str(part.get("reason"))[:300] for part in (details, cause))
    return " ".join(f"{details.get('type')}: {'; '.join(sentences)}".split())
