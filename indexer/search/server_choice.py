"""One server is asked, so the settings of another kind are a mistake."""

from collections.abc import Sequence

from indexer.common.errors import SetupError
from indexer.servers.elasticsearch.security import Security


def check_only_solr(es: str | Sequence[str], security: Security | None) -> None:
    if es:
        raise SetupError("`es` and `solr` both name a server. Give one of them.")
    if security not in (None, Security()):
        raise SetupError(
            "The credentials of `es` are not for Solr. Put an account into its address."
        )
