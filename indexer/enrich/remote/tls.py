"""Credentials from PEM files. gRPC takes any bytes, and fails later without naming the file."""

import ssl
from pathlib import Path
from typing import Any, NamedTuple

import grpc

from indexer.common.errors import SetupError


class TlsFiles(NamedTuple):
    ca: str | None = None
    cert: str | None = None
    key: str | None = None
    """May be left out where the certificate's file holds it."""


def channel_credentials(files: TlsFiles) -> Any:
    # gRPC's own default is a list inside its package, without the authorities of a site.
    roots = files.ca or ssl.get_default_verify_paths().cafile
    key, chain = _identity(files, "`enrich_cert_file`", "`enrich_key_file`") or (None, None)
    return grpc.ssl_channel_credentials(_authorities(roots) if roots else None, key, chain)


def server_credentials(files: TlsFiles) -> Any:
    if not (identity := _identity(files, "`cert_file`", "`key_file`")):
        raise SetupError("`ca_file` needs the server's own `cert_file` and `key_file`.")
    clients = _authorities(files.ca) if files.ca else None
    return grpc.ssl_server_credentials([identity], clients, require_client_auth=bool(clients))


def _authorities(path: str) -> bytes:
    content = _read(path)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except ssl.SSLError:
        raise SetupError(f"{path} holds no certificate in PEM format.") from None
    return content


def _identity(files: TlsFiles, cert_flag: str, key_flag: str) -> tuple[bytes, bytes] | None:
    if not files.cert:
        if files.key:
            raise SetupError(f"{key_flag} needs {cert_flag}.")
        return None
    key = files.key or files.cert
    identity = _read(key), _read(files.cert)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(files.cert, key, password="")
    except ssl.SSLError:
        raise SetupError(
            f"Cannot use {files.cert} with the key in {key}. {cert_flag} and {key_flag} must be "
            "PEM files that belong together, and the key must have no password."
        ) from None
    return identity


def _read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
