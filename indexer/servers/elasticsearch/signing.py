"""Signs requests for Amazon OpenSearch Service, with the credentials of the process that sends."""

import os
from functools import cache
from hashlib import sha256
from typing import Any
from urllib.parse import parse_qsl

from elastic_transport import TransportError
from urllib3.util import parse_url

from indexer.common.errors import SetupError
from indexer.common.extras import require_extra

_SERVICE = "es"


class SigningError(TransportError):
    """It may pass, as when a role's credentials could not be renewed just now."""


def signed_headers(region: str, method: str, url: str, body: bytes | None) -> dict[str, str]:
    """For the body as it is sent, so after any compression."""
    try:
        require_extra("aws", "Signing for AWS")
    except SetupError as error:
        raise SigningError(str(error)) from None
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.exceptions import BotoCoreError, ClientError

    sent = parse_url(url)  # With the escapes that urllib3 will send.
    request = AWSRequest(
        method,
        sent._replace(query=None).url,
        {"X-Amz-Content-SHA256": sha256(body or b"").hexdigest()},
        # AWS escapes them anew, also the commas and stars that the client leaves alone.
        params=parse_qsl(sent.query or "", keep_blank_values=True),
    )
    settings = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
    try:
        # Frozen, so that key and token belong together. This renews those that expire soon.
        credentials = _credentials(os.getpid(), settings).get_frozen_credentials()
    except (BotoCoreError, ClientError, RuntimeError) as error:
        raise SigningError(
            f"There are no AWS credentials to sign with ({error}). Every machine that runs "
            "warcdex needs its own: a role, a profile, or the AWS_* variables."
        ) from None
    SigV4Auth(credentials, _SERVICE, region).add_auth(request)
    return dict(request.headers.items())


@cache
def _credentials(process: int, settings: frozenset[tuple[str, str]]) -> Any:
    """Looking for them is slow. A forked process must not share their lock or connections."""
    from botocore.exceptions import NoCredentialsError
    from botocore.session import Session

    if found := Session().get_credentials():
        return found
    raise NoCredentialsError
