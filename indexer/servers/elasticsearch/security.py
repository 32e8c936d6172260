"""How a search server and warcdex prove to each other who they are."""

import base64
import os
import re
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from indexer.common.errors import SetupError
from indexer.common.settings import OnePath, setting
from indexer.common.storage import user_path

VARIABLE_PREFIX = "WARCDEX_ES_"
TO_BE_SIGNED = "Unsigned "
"""With a region behind it, this stands in the header until the request is signed for AWS."""
_WAYS_IN = ({"api_key"}, {"user", "password"}, {"aws_region"})
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----")
_LARGEST_CA_FILE = 4 * 2**20


def _setting(variable: str, value: str, help: str, secret: bool = False) -> Any:
    return setting(None, value, f"{help} Or set {VARIABLE_PREFIX}{variable}.", secret=secret)


@dataclass(frozen=True, kw_only=True)
class Security:
    """What is unset comes from a variable: `api_key` from WARCDEX_ES_API_KEY, and so on."""

    SECTION = "Credentials"

    api_key: str | None = _setting("API_KEY", "KEY", "An API key.", secret=True)
    user: str | None = _setting("USER", "NAME", "An account on the server.")
    password: str | None = _setting("PASSWORD", "TEXT", "Its password.", secret=True)
    aws_region: str | None = _setting(
        "AWS_REGION", "REGION", "Sign requests for Amazon OpenSearch Service in this region."
    )
    ca_file: OnePath | None = _setting("CA_FILE", "PATH", "The server's CA.")
    ca_fingerprint: str | None = _setting("CA_FINGERPRINT", "HEX", "Its certificate's SHA-256.")
    cloud_id: str | None = _setting(
        "CLOUD_ID", "ID", "An Elastic Cloud deployment, in place of `es`."
    )

    def with_environment(self) -> Self:
        """With the environment's values, except where an alternative to them is set here."""
        passed_over: set[str] = set()
        for way in _WAYS_IN:
            if any(getattr(self, name) for name in way):
                passed_over.update(*(other for other in _WAYS_IN if other != way))
        if self.ca_file or self.ca_fingerprint:
            passed_over |= {"ca_file", "ca_fingerprint"}
        unset = {one.name for one in fields(self) if not getattr(self, one.name)} - passed_over
        found = {name: os.environ.get(VARIABLE_PREFIX + name.upper()) or None for name in unset}
        return replace(self, **found)


def authorization(security: Security) -> str | None:
    """The value of the HTTP header."""
    ways = {
        "an API key": security.api_key,
        "a user or password": security.user or security.password,
        "an AWS region": security.aws_region,
    }
    if len(given := [way for way, value in ways.items() if value]) > 1:
        raise SetupError(
            f"There is both {given[0]} and {given[1]}. Give one of them, and see "
            f"which {VARIABLE_PREFIX}* variables are set."
        )
    if security.aws_region:
        if not re.fullmatch(r"[a-z]+(-[a-z]+)+-\d+", security.aws_region, re.ASCII):
            raise SetupError("The AWS region is not valid. Write it as in eu-central-1.")
        return TO_BE_SIGNED + security.aws_region
    if security.api_key:
        return f"ApiKey {_encoded_key(security.api_key)}"
    if security.user and security.password:
        return f"Basic {_base64(f'{security.user}:{security.password}')}"
    if security.user:
        raise SetupError(f"The user has no password. Put it in {VARIABLE_PREFIX}PASSWORD.")
    if security.password:
        raise SetupError("There is a password but no user. Give `es_user`.")
    return None


def _encoded_key(typed: str) -> str:
    key = typed.strip().removeprefix("ApiKey ")
    # The HTTP library would quote a header that it cannot send.
    if not re.fullmatch(r"[\w+/=:-]+", key, re.ASCII):
        raise SetupError("The API key is not valid. Give its `encoded` form, or ID:KEY.")
    return _base64(key) if ":" in key else key


def _base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="surrogateescape")).decode()


@dataclass(frozen=True)
class Trust:
    """What vouches for a server beside the public authorities."""

    certificates: str | None = field(default=None, repr=False)
    """The CA file's content, since workers may not see the file."""
    fingerprint: str | None = None

    @classmethod
    def of(cls, security: Security) -> Self | None:
        if security.ca_file and security.ca_fingerprint:
            raise SetupError("There is both a CA file and a fingerprint. Give one of them.")
        if security.ca_file:
            return cls(certificates=_certificates(user_path(security.ca_file)))
        if security.ca_fingerprint:
            return cls(fingerprint=_fingerprint(security.ca_fingerprint))
        return None


def _certificates(file: Path) -> str:
    import ssl

    try:
        with file.open("rb") as stream:
            content = stream.read(_LARGEST_CA_FILE)
        # A private key in the same file stays here.
        pem = b"\n".join(_CERTIFICATE.findall(content)).decode()
        pem = pem or ssl.DER_cert_to_PEM_cert(content)
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except ssl.SSLError:
        raise SetupError(
            f"{file} holds no certificate as PEM or DER. Give a file such as http_ca.crt; "
            "`keytool -exportcert -rfc` makes one from a Java trust store."
        ) from None
    except OSError as error:
        raise SetupError(f"Cannot read the CA file {file}: {error.strerror}.") from None
    return pem


def _fingerprint(typed: str) -> str:
    # openssl prints `sha256 Fingerprint=AB:CD:...`.
    digits = re.sub(r"[:\s]", "", typed.rpartition("=")[2]).lower()
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise SetupError(
            "The CA fingerprint is not valid. Give the 64 hex digits that "
            "`openssl x509 -noout -fingerprint -sha256 -in http_ca.crt` prints."
        )
    return digits
