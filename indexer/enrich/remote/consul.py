"""The few calls to a Consul agent that finding and offering a service take."""

import json
import os
import re
import ssl
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any

from indexer.common.addresses import joined, parse_address
from indexer.common.errors import SetupError
from indexer.common.text_files import BadFile, pieces_at, read_text
from indexer.enrich.remote.messages import one_line

_SECONDS = 5
_USUAL_AGENT = "127.0.0.1"
_USUAL_PORT = 8500
_YES, _NO = ("1", "t", "true"), ("", "0", "f", "false")


class ConsulError(SetupError):
    pass


@dataclass(frozen=True)
class Agent:
    scheme: str
    host: str
    port: int
    token: str = field(default="", repr=False)
    ca_file: str | None = None

    def __str__(self) -> str:
        return f"{self.scheme}://{joined(self.host, self.port)}"

    def healthy(self, name: str) -> list[str]:
        """The addresses of the instances that pass all their checks."""
        entries = self.call("GET", f"health/service/{name}?passing=true")
        try:
            return [
                joined(e["Service"]["Address"] or e["Node"]["Address"], e["Service"]["Port"])
                for e in entries
            ]
        except (KeyError, TypeError):
            raise self._no_consul() from None

    def call(self, method: str, path: str, body: object = None) -> Any:
        headers = {"X-Consul-Token": self.token} if self.token else {}
        connection = self._connection()
        try:
            connection.request(method, f"/v1/{path}", json.dumps(body) if body else None, headers)
            response = connection.getresponse()
            content = response.read()
        except ssl.SSLCertVerificationError as error:
            raise ConsulError(
                f"Cannot trust Consul at {self}: {error.verify_message}. Check CONSUL_CACERT."
            ) from None
        except OSError as error:
            cause = error.strerror or error
            raise ConsulError(
                f"Cannot reach Consul at {self}: {cause}. Check `consul` or CONSUL_HTTP_ADDR."
            ) from None
        except HTTPException:
            raise self._no_consul() from None
        finally:
            connection.close()
        if response.status != 200:
            # A proxy's error page may quote the request.
            shown = content.replace(self.token.encode(), b"***") if self.token else content
            said = one_line(shown[:200].decode(errors="replace")).rstrip(".")
            check = "CONSUL_HTTP_TOKEN" if response.status == 403 else "the agent and its address"
            raise ConsulError(
                f"Consul at {self} answered {response.status}: {said}. Check {check}."
            )
        try:
            return json.loads(content) if content else None
        except ValueError:
            raise self._no_consul() from None

    def _connection(self) -> HTTPConnection:
        """With no proxy and no redirect, so that the token goes to the agent alone."""
        if self.scheme == "http":
            return HTTPConnection(self.host, self.port, _SECONDS)
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise SetupError(
                f"Cannot use CONSUL_CACERT, {self.ca_file}: {error.strerror}. Name a PEM file."
            ) from None
        return HTTPSConnection(self.host, self.port, timeout=_SECONDS, context=context)

    def _no_consul(self) -> ConsulError:
        return ConsulError(f"{self} does not answer as Consul does. Give its agent's HTTP port.")


def find_agent(typed: str | None) -> Agent:
    """By the variables that Consul's own command reads."""
    typed = (typed or os.environ.get("CONSUL_HTTP_ADDR") or _USUAL_AGENT).strip()
    scheme = "https" if _wants_tls() else "http"
    # As in Consul's own client, an http:// address does not turn TLS off again.
    typed = re.sub("^http://", f"{scheme}://", typed, flags=re.IGNORECASE)
    try:
        address = parse_address(typed, scheme, _USUAL_PORT)
        if any(address.account) or address.path or address.query:
            raise ValueError
    except ValueError:
        raise SetupError(
            "Consul's address is not valid. Write HOST:PORT or http[s]://HOST:PORT, and put a "
            "token in CONSUL_HTTP_TOKEN."
        ) from None
    ca_file = os.environ.get("CONSUL_CACERT")
    ca_file = os.path.abspath(ca_file) if ca_file else None  # noqa: PTH100
    return Agent(address.scheme, address.host, address.port, _token(), ca_file)


def _wants_tls() -> bool:
    setting = os.environ.get("CONSUL_HTTP_SSL", "").strip()
    if setting.lower() not in _YES + _NO:
        raise SetupError(f"CONSUL_HTTP_SSL is {setting!r:.40}. Set it to true or false.")
    return setting.lower() in _YES


def _token() -> str:
    """The file goes first, as in Consul's own client."""
    source, token = "CONSUL_HTTP_TOKEN_FILE", ""
    if path := os.environ.get(source):
        try:
            token = read_text(pieces_at(Path(path)), most_mib=1).strip()
        except BadFile as fault:
            # Not quoted, since it may be the token itself.
            raise SetupError(f"Cannot read the file in {source}: {fault}.") from None
    if not token:
        source = "CONSUL_HTTP_TOKEN"
        token = os.environ.get(source, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise SetupError(f"{source} holds characters that no token has.")
    return token


def service_name(typed: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", typed, re.ASCII):
        raise SetupError(
            "A name in Consul has only letters, digits, dots, dashes and underscores. The agent's "
            "address goes after `consul`."
        )
    return typed
