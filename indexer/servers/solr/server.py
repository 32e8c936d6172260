"""A Solr server: its address as users type it, and one request to it."""

import os
import re
import ssl
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from threading import Event
from typing import Any, Self
from urllib.parse import urlencode

import orjson
import urllib3

from indexer.common.addresses import parse_address
from indexer.common.backoff import PATIENCE, Answer, Backoff
from indexer.common.errors import SetupError

# What a browser shows behind the server's address. It may hold a query with an @ in it.
_ADMIN_PAGE = re.compile(r"(?<=/solr)/(?:ui|index\.html)/?(?:#.*)?$|/#.*|#/.*", re.DOTALL)
_BARE_HOST_PORT = 8983
_CONNECT_SECONDS, _ANSWER_SECONDS = 10, 300
_LONGEST_REASON = 400
_FORM = "application/x-www-form-urlencoded; charset=utf-8"

Parameters = Mapping[str, Any]


class SolrError(SetupError):
    """A request failed. `status` is None if there was no answer."""

    def __init__(
        self, message: str, status: int | None = None, reason: str = "", *, may_pass: bool = False
    ) -> None:
        super().__init__(message)
        self.status, self.reason, self.may_pass = status, reason, may_pass


def patiently(
    request: Callable[[], Answer], seconds: float = PATIENCE, abandoned: Event | None = None
) -> Answer:
    backoff = Backoff(seconds)
    try:
        return backoff.retry(request, SolrError, lambda error: error.may_pass, abandoned)
    except SolrError as error:
        if error.may_pass and seconds:
            error.args = (backoff.gave_up(str(error)),)
        raise


@dataclass(frozen=True)
class SolrServer:
    url: str
    account: tuple[str, str] | None = field(default=None, repr=False)

    @classmethod
    def at(cls, typed: str) -> Self:
        try:
            address = parse_address(_ADMIN_PAGE.sub("", typed.strip()), "http", _BARE_HOST_PORT)
        except ValueError:
            raise SetupError(
                "The `solr` address is not valid. Write one HOST, HOST:PORT or "
                "http[s]://[USER:PASSWORD@]HOST[:PORT][/solr]."
            ) from None
        if named := re.search(r"/solr/(?!solr$)([\w.-]+)", address.path):
            raise SetupError(
                "The `solr` address names a collection. End it at /solr, and add "
                f"`index={named[1]}`."
            )
        return cls(address.origin + (address.path or "/solr"), _account(*address.account))

    def __str__(self) -> str:
        return self.url

    def get(self, path: str, parameters: Parameters | None = None) -> Any:
        return self._request(path, parameters)

    def query(self, path: str, parameters: Parameters) -> Any:
        """As a form, which may be of any length. `${` in a value stays as it is."""
        form = urlencode({**parameters, "expandMacros": "false"}, doseq=True).encode()
        return self.post(path, form, kind=_FORM)

    def post(
        self,
        path: str,
        body: bytes,
        parameters: Parameters | None = None,
        kind: str = "application/json",
    ) -> Any:
        return self._request(path, parameters, body, kind)

    def _request(
        self, path: str, parameters: Parameters | None, body: bytes | None = None, kind: str = ""
    ) -> Any:
        query = urlencode({"wt": "json", "indent": "false", **(parameters or {})})
        headers = {"Content-Type": kind} if kind else {}
        if self.account:
            secret = ":".join(self.account).encode(errors="surrogateescape")
            headers["Authorization"] = f"Basic {b64encode(secret).decode()}"
        try:
            response = _connections(os.getpid()).request(
                "GET" if body is None else "POST",
                f"{self.url}/{path}?{query}",
                body=body,
                headers=headers,
                timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=_ANSWER_SECONDS),
                retries=False,
            )
        except urllib3.exceptions.HTTPError as error:
            raise self._unanswered(error) from None
        try:
            answer = orjson.loads(response.data)
        except orjson.JSONDecodeError:
            answer = None
        if response.status != 200:
            raise self._refused(path, response.status, _reason(answer) or response.reason or "")
        if not isinstance(answer, dict) or not answer.keys() & {"responseHeader", "response"}:
            raise self.not_solr()
        return answer

    def not_solr(self) -> SetupError:
        return SetupError(
            f"The server at {self} does not answer as Solr does. "
            "Give `solr` the address of Solr's admin page."
        )

    def _unanswered(self, error: urllib3.exceptions.HTTPError) -> SolrError:
        causes = (error.__cause__, *error.args)
        cause = next((one for one in causes if isinstance(one, Exception)), error)
        if isinstance(cause, ssl.SSLCertVerificationError):
            return SolrError(
                f"The certificate of {self} is not trusted ({cause.verify_message}). "
                "Set SSL_CERT_FILE to the file with its authority's certificate."
            )
        detail = getattr(cause, "reason", None) or getattr(cause, "strerror", None) or cause
        return SolrError(
            f"Solr at {self} does not answer ({detail}). "
            "Check that it runs, and its host, port and http or https.",
            may_pass=True,
        )

    def _refused(self, path: str, status: int, reason: str) -> SolrError:
        message = f"Solr at {self} refused /{path} (HTTP {status}: {reason.rstrip('.')})."
        if status == 401:
            fault = "does not accept the account" if self.account else "asks for an account"
            message = f"Solr at {self} {fault}. Set WARCDEX_SOLR_USER and WARCDEX_SOLR_PASSWORD."
        elif status == 403:
            message += " The account lacks a permission, or the collection is read-only."
        elif 300 <= status < 400:
            message += " Give `solr` the address that it redirects to."
        return SolrError(message, status, reason, may_pass=status in (408, 429) or status >= 500)


@cache
def _connections(process: int) -> urllib3.PoolManager:
    """They outlast a shard, but must not be shared with a forked child."""
    return urllib3.PoolManager(maxsize=4)


def _reason(answer: object) -> str:
    error = answer.get("error") if isinstance(answer, dict) else None
    text = error.get("msg") if isinstance(error, dict) else error
    if isinstance(error, dict) and isinstance(details := error.get("details"), list):
        # The Schema API's own message does not say what is wrong.
        causes = (one.get("errorMessages", ()) for one in details if isinstance(one, dict))
        text = ": ".join(map(str, (text, *chain.from_iterable(causes))))
    # A node quotes the error page of another one in full.
    return " ".join(str(text or "").partition("<html>")[0].split())[:_LONGEST_REASON]


def _account(user: str, password: str) -> tuple[str, str] | None:
    user = user or os.environ.get("WARCDEX_SOLR_USER", "")
    password = password or os.environ.get("WARCDEX_SOLR_PASSWORD", "")
    if password and not user:
        raise SetupError("Solr's password has no user. Set WARCDEX_SOLR_USER.")
    return (user, password) if user else None
