"""The addresses of a search cluster, as users type them."""

import re
from collections.abc import Sequence
from ipaddress import ip_address

from elastic_transport.client_utils import parse_cloud_id

from indexer.common.addresses import parse_address
from indexer.common.errors import SetupError

_BARE_HOST_PORT = 9200

Account = tuple[str, str]


def parse_addresses(
    typed: str | Sequence[str], usual_scheme: str
) -> tuple[tuple[str, ...], Account | None]:
    """Complete URLs without credentials, and the user and password that they held."""
    values = [typed] if isinstance(typed, str) else typed
    parsed = [_parse(address, usual_scheme) for value in values for address in _split(value)]
    accounts = {account for _, account in parsed if account}
    if len(accounts) > 1:
        raise SetupError("The `es` addresses hold different credentials. Give one account.")
    return tuple(dict.fromkeys(url for url, _ in parsed)), accounts.pop() if accounts else None


def cloud_address(cloud_id: str) -> str:
    # The deployment's name before the colon is only a label, and may be left out.
    encoded = cloud_id.strip().rpartition(":")[2]
    try:
        host, port = parse_cloud_id(f":{encoded}==").es_address or ("", 0)
        # The port may also stand behind the cluster's id: DOMAIN$ID:PORT$KIBANA.
        host_and_port = re.sub(r"^(\w+)(:\d+)(.*):\d+$", r"\1\3\2", f"{host}:{port}")
        return _parse(f"https://{host_and_port}", "https")[0]
    except (ValueError, SetupError):
        raise SetupError(
            "The cloud id is not valid. Copy it whole from the deployment's page."
        ) from None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _split(value: str) -> list[str]:
    addresses = [address.strip() for address in value.split(",") if address.strip()]
    if not addresses:
        raise SetupError("`es` is empty. Give an address, or leave it out to use the local node.")
    if "@" in value and "@" not in addresses[0]:
        # The start of a password would be taken for a host, and be shown as one.
        raise SetupError(
            "`es` has a comma before its credentials. Put them on the first address, "
            "and write a comma in a password as %2C."
        )
    return addresses


def _parse(address: str, usual_scheme: str) -> tuple[str, Account | None]:
    try:
        parsed = parse_address(address, usual_scheme, _BARE_HOST_PORT)
        if parsed.query:
            raise ValueError
    except ValueError:
        raise SetupError(
            "An `es` address is not valid. Write HOST, HOST:PORT or "
            "http[s]://[USER:PASSWORD@]HOST[:PORT][/PATH]."
        ) from None
    return parsed.origin + parsed.path, parsed.account if any(parsed.account) else None
