"""Where the search server is, and a client that works with Elasticsearch and OpenSearch alike."""

import re
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from elastic_transport import ConnectionError as NoConnection
from elastic_transport import HttpHeaders, NdjsonSerializer, NodeConfig, Urllib3HttpNode
from elasticsearch import (
    ApiError,
    AuthorizationException,
    ConnectionTimeout,
    Elasticsearch,
    SerializationError,
    SSLError,
    TransportError,
)
from isal import igzip
from urllib3 import HTTPConnectionPool

from indexer.common.errors import SetupError, WarcdexError
from indexer.servers.elasticsearch.addresses import cloud_address, is_loopback, parse_addresses
from indexer.servers.elasticsearch.security import TO_BE_SIGNED, Security, Trust, authorization
from indexer.servers.elasticsearch.signing import SigningError, signed_headers
from indexer.servers.elasticsearch.silence import has_gone_silent, watch

if TYPE_CHECKING:
    from indexer.servers.local_node.ending import Death

_OLDEST_ELASTICSEARCH = (7, 10)
_GREETING_SECONDS = 5
# Longer than the minute for which a server itself waits for a missing index shard.
_REQUEST_SECONDS = 90
_BUSY = (429, 502, 503, 504)
_BUSY_RETRIES = 5
# The client would return to a failed node after one second, and lose five to each attempt.
_REST_SECONDS = 15


@dataclass(frozen=True)
class Server:
    urls: tuple[str, ...]
    """The nodes of one cluster, without credentials."""
    local: bool = False
    authorization: str | None = field(default=None, repr=False)
    trust: Trust | None = None
    timeout: float | None = None
    """The seconds to wait for any answer, if the user has chosen them."""
    must_prove: bool = False
    """`authorization` is the secret of a local node, and no other server may get it."""

    @classmethod
    def at(cls, addresses: str | Sequence[str], security: Security | None = None) -> Self:
        """The server that `es` values or a cloud id name, or else the local node, started."""
        given = security or Security()
        if addresses and given.cloud_id and list(addresses) != [cloud_address(given.cloud_id)]:
            raise SetupError("`es` and `es_cloud_id` both name a server. Give one of them.")
        if not addresses and (cloud_id := given.with_environment().cloud_id):
            addresses = cloud_address(cloud_id)
        if not addresses:
            if given != Security():
                raise SetupError(
                    "The local node takes no credentials or certificates. "
                    "Name the server that they are for with `es`."
                )
            from indexer.servers.local_node import start

            node = start()
            assert node.secret
            return cls((node.url,), True, node.secret.authorization, must_prove=True)
        trust = Trust.of(given.with_environment())
        urls, account = parse_addresses(addresses, "https" if trust else "http")
        if trust and not all(url.startswith("https:") for url in urls):
            raise SetupError(
                "A CA file or fingerprint is set, but an `es` address has plain http. Write https."
            )
        if account:
            if given.user or (given.password and account[1]):
                raise SetupError("There are credentials both in `es` and beside it. Give one.")
            given = replace(given, user=account[0], password=account[1] or given.password)
        header = authorization(given.with_environment())
        # Credentials in the environment are meant for another server than the local node.
        typed = header if given.user or given.password or given.api_key else None
        if any(is_loopback(urlsplit(url).hostname or "") for url in urls):
            from indexer.servers.local_node.recognition import own_authorization

            if own := own_authorization(urls, typed):
                return cls(urls, authorization=own, must_prove=True)
        return cls(urls, authorization=header, trust=trust)

    def __str__(self) -> str:
        return ", ".join(self.urls)


class _AnyServerNode(Urllib3HttpNode):
    """The client's own media types and product check suit only Elasticsearch of its version."""

    @property
    def pool(self) -> HTTPConnectionPool | None:
        return self._pool

    @pool.setter
    def pool(self, pool: HTTPConnectionPool | None) -> None:
        """With a fingerprint, the client makes it only at the first request."""
        self._pool = pool
        if pool and not is_loopback(self.host):
            watch(pool)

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
        # Over loopback, gzip costs more than it saves. The client's own is the slower zlib.
        if not is_loopback(self.host):
            plain["accept-encoding"] = "gzip"
            if body:
                body, plain["content-encoding"] = igzip.compress(body, 1), "gzip"
        if (way_in := plain.get("authorization") or "").startswith(TO_BE_SIGNED):
            region = way_in.removeprefix(TO_BE_SIGNED)
            plain.update(signed_headers(region, method, self.base_url + target, body))
        try:
            response = super().perform_request(method, target, body, plain, request_timeout)
        except ConnectionTimeout as error:
            if has_gone_silent(error):  # Unlike a slow request, it is worth sending elsewhere.
                raise NoConnection("The machine has gone silent.", errors=error.errors) from error
            raise
        response.meta.headers["x-elastic-product"] = "Elasticsearch"
        # The client would print deprecation notes as Python warnings, in every worker.
        response.meta.headers.pop("warning", None)
        return response


class _LocalNode(_AnyServerNode):
    def __init__(self, config: NodeConfig) -> None:
        from indexer.servers.local_node.proof import ProvenConnection

        super().__init__(config)
        assert self.pool
        self.pool.ConnectionCls = ProvenConnection


class _ReadyLines(NdjsonSerializer):
    """The client would copy a finished bulk body twice."""

    def dumps(self, data: Any) -> bytes:
        return data if isinstance(data, bytes) else super().dumps(data)


def connect(server: Server) -> Elasticsearch:
    """A client that tries each node once. To wait and try again is up to the caller."""
    return Elasticsearch(
        list(server.urls),
        headers={"authorization": server.authorization} if server.authorization else {},
        node_class=_LocalNode if server.must_prove else _AnyServerNode,
        request_timeout=server.timeout or _REQUEST_SECONDS,
        max_retries=len(server.urls) - 1,
        retry_on_status=(),
        retry_on_timeout=True,
        retry_backoff_base=0,
        dead_node_backoff_factor=_REST_SECONDS,
        serializers={_ReadyLines.mimetype: _ReadyLines()},
        **_tls_options(server.trust or Trust()),
    )


def _tls_options(trust: Trust) -> dict[str, Any]:
    if trust.certificates:
        # Python's default context is too strict for the CA that Elasticsearch makes for itself.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.load_verify_locations(cadata=trust.certificates)
        return {"ssl_context": context}
    return {"ssl_assert_fingerprint": trust.fingerprint} if trust.fingerprint else {}


@contextmanager
def session(
    server: Server, error_class: type[WarcdexError] = SetupError
) -> Iterator[Elasticsearch]:
    """A client for a server that has been seen to answer. Its errors come out as messages."""
    with connect(server) as client:
        try:
            _try_without_credentials(server)
            _greet(client.options(retry_on_status=_BUSY), server)
            # Other batches may be pressing the cluster hard just now.
            yield client.options(
                retry_on_status=_BUSY,
                max_retries=len(server.urls) - 1 + _BUSY_RETRIES,
                retry_on_timeout=False,
                retry_backoff_base=0.25,
                retry_backoff_cap=4,
            )
        except (ApiError, TransportError) as error:
            raise error_class(describe(error, server)) from None


def _try_without_credentials(server: Server) -> None:
    """Where https was meant, they would cross the network in clear before the request fails."""
    url = urlsplit(server.urls[0])
    if server.authorization and url.scheme == "http" and not is_loopback(url.hostname or ""):
        timeout = server.timeout or _GREETING_SECONDS
        stranger = replace(server, authorization=None, must_prove=False, timeout=timeout)
        with connect(stranger) as client, suppress(ApiError, SerializationError):
            client.info()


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
            "Check the port and the path in `es`."
        ) from None
    if "distribution" not in version and number < _OLDEST_ELASTICSEARCH:
        raise SetupError(
            f"{server} runs Elasticsearch {version['number']}, which is too old. "
            "Use Elasticsearch 7.10 or later, or OpenSearch."
        )


def describe(error: ApiError | TransportError, server: Server) -> str:
    """The cause of a failed request and its remedy."""
    if isinstance(error, ApiError):
        if error.status_code in (401, 403) and (said := _service_message(error)):
            unsigned = "" if server.authorization else " For AWS, give `es_aws_region`."
            return f"{server} does not admit the request ({said}).{unsigned}"
        if error.status_code == 401 and (server.authorization or "").startswith(TO_BE_SIGNED):
            return f"{server} does not accept signatures for AWS. Leave out `es_aws_region`."
        if error.status_code == 401 and server.authorization:
            what = "API key" if server.authorization.startswith("ApiKey") else "user and password"
            return f"{server} does not accept the {what}. Check for a typing error or an expiry."
        if error.status_code == 401:
            return (
                f"{server} needs a valid user and password, or an API key. "
                "Set WARCDEX_ES_USER and WARCDEX_ES_PASSWORD, or WARCDEX_ES_API_KEY."
            )
        if error.status_code == 403 and error.error == "security_exception":
            return (
                f"The account may not do this on {server} ({refusal(error)}). "
                "docs/guides/search-cluster.md lists the privileges that it needs."
            )
        return f"{server} refused a request ({refusal(error)})."
    if isinstance(error, SigningError):
        return str(error.message)
    if isinstance(error, SSLError):
        return (
            f"No secure connection to {server} could be made ({error.message}). "
            "Check that it uses https, and name its CA with `es_ca_file` or `es_ca_fingerprint`."
        )
    if isinstance(error, SerializationError):
        return f"{server} sent an answer that is not JSON. Check any proxy in front of it."
    if death := local_death(server):
        return death.message
    cause = "does not answer in time" if isinstance(error, ConnectionTimeout) else "is unreachable"
    if server.local:
        return f"The local node at {server} {cause}. See `warcdex node status`."
    return (
        f"The search server at {server} {cause}. "
        "Check that it runs, and the address in `es` (http or https, host and port)."
    )


def local_death(server: Server) -> "Death | None":
    """If the server is the local node, also when `es` names it, and that has died."""
    if not is_loopback(urlsplit(server.urls[0]).hostname or ""):
        return None
    from indexer.servers.local_node.ending import last_death
    from indexer.servers.local_node.paths import data_dir

    death = last_death(data_dir())
    urls = [url.replace("//localhost:", "//127.0.0.1:") for url in server.urls]
    return death if death and urls == [death.url] else None


def refusal(error: ApiError) -> str:
    details = error.body.get("error") if isinstance(error.body, dict) else None
    return _service_message(error) or reason(error.status_code, details)


def _service_message(error: ApiError) -> str | None:
    """What a gateway such as AWS's says in place of the server."""
    body = error.body if isinstance(error.body, dict) and "error" not in error.body else {}
    if not (said := body.get("Message") or body.get("message")):
        return None
    # After a wrong signature, AWS quotes the signed headers.
    text = re.sub(r"(?i)(x-amz-security-token:)\S+", r"\1***", str(said))
    return f"HTTP {error.status_code}: {' '.join(text.split())[:500].rstrip('.')}"


def reason(status: int, details: object) -> str:
    """One line from the `error` member of an answer, with its innermost cause."""
    if not isinstance(details, dict):
        return f"HTTP {status}"
    cause = details
    while isinstance(cause.get("caused_by"), dict):
        cause = cause["caused_by"]
    sentences = dict.fromkeys(str(part.get("reason"))[:500] for part in (details, cause))
    return " ".join(f"{details.get('type')}: {'; '.join(sentences)}".split())
