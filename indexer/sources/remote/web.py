"""HTTP(S), on fsspec's session and event loop.

fsspec's file objects are not used: they hide Retry-After, ETags and whether a range was honoured.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version

import ada_url
import aiohttp
from fsspec.asyn import sync
from fsspec.implementations.http import HTTPFileSystem
from yarl import URL

from indexer.sources.remote.replies import (
    CONNECT_SECONDS,
    SILENCE_SECONDS,
    Broken,
    Failure,
    Reply,
    Unreachable,
    range_header,
    understand,
)

# Wikimedia turns away clients that do not say what they are.
_PURPOSE = "indexer of web archives and Wikipedia dumps"
_USER_AGENT = f"warcdex/{version('warcdex')} ({_PURPOSE}) aiohttp/{aiohttp.__version__}"


async def _new_session(**_: object) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        # An idle connection would count against the server's limit, but hold no slot.
        connector=aiohttp.TCPConnector(force_close=True),
        # Offsets count stored bytes, and servers label a .warc.gz as gzip-encoded.
        auto_decompress=False,
        headers={"Accept-Encoding": "identity", "User-Agent": _USER_AGENT},
        # Spelling a signed URL anew would void its signature.
        requote_redirect_url=False,
        middlewares=[_spell_as_browsers_do],
        trust_env=True,
    )


async def _spell_as_browsers_do(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Some servers redirect to addresses with spaces in them."""
    request.url = _spelled(str(request.url))
    return await send(request)


def _spelled(url: str) -> URL:
    return URL(ada_url.normalize_url(url), encoded=True)


def request(url: str, part: range | None) -> Reply:
    files = HTTPFileSystem(get_client=_new_session)
    with _translated():
        response = sync(files.loop, _send, files, url, part)
    close = partial(sync, files.loop, _close, response)

    def read(count: int) -> bytes:
        with _translated():
            data: bytes = sync(files.loop, response.content.read, count)
        return data

    try:
        headers = {name.lower(): value for name, value in response.headers.items()}
        return Reply(*understand(response.status, headers), read, close)
    except Failure:
        close()
        raise


async def _send(files: HTTPFileSystem, url: str, part: range | None) -> aiohttp.ClientResponse:
    session: aiohttp.ClientSession = await files.set_session()
    return await session.request(
        "GET" if part else "HEAD",
        _spelled(url),
        headers={"Range": range_header(part)} if part else {},
        timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=SILENCE_SECONDS),
    )


async def _close(response: aiohttp.ClientResponse) -> None:
    response.close()


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except aiohttp.ClientSSLError:
        raise Failure(
            "no secure connection can be made",
            "Check the address, or set SSL_CERT_FILE to the certificate of the server's authority.",
        ) from None
    except aiohttp.ClientConnectorDNSError:
        raise Unreachable("the name of its host or proxy is unknown") from None
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
        raise Unreachable("its host or proxy cannot be reached") from None
    except (aiohttp.TooManyRedirects, aiohttp.RedirectClientError):
        raise Failure("its redirects lead to no file") from None
    except aiohttp.ClientHttpProxyError as error:
        raise Failure(f"the proxy answers {error.status}", "Check HTTPS_PROXY.") from None
    except aiohttp.ClientResponseError:
        raise Failure("the server's answer is not HTTP") from None
    except ValueError:
        raise Failure("it is not a valid URL") from None
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError):
        raise Broken from None
