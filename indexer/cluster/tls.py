"""The user's TLS settings for Dask, checked so that a flaw is named before anything starts."""

from typing import Any

from distributed import Security

from indexer.common.errors import SetupError


def serves_tls() -> bool:
    """A client's certificate alone is meant for somebody else's scheduler."""
    return bool(_security().tls_scheduler_cert)


def requires_tls() -> bool:
    return bool(_security().require_encryption)


def configured_tls(*roles: str) -> Any:
    security = _security(require_encryption=True)
    for role in roles:
        settings = security.get_tls_config_for_role(role)
        for key, name in (("ca_file", "ca-file"), ("cert", f"{role}.cert")):
            if not settings[key]:
                raise SetupError(
                    f"TLS is asked for, but Dask's setting distributed.comm.tls.{name} is empty. "
                    "Set it in Dask's configuration, to a PEM file."
                )
        try:
            security.get_connection_args(role)
        except OSError as error:
            raise SetupError(
                f"Cannot load Dask's TLS files for the {role}: {error.strerror or error}. Check "
                f"ca-file, {role}.cert and {role}.key under distributed.comm.tls."
            ) from error
    return security


def _security(**settings: bool) -> Any:
    try:
        return Security(**settings)
    except ValueError as error:
        raise SetupError(f"Dask's TLS settings are wrong: {error}.") from error
