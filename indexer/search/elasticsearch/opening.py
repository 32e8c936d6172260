"""Connects to an index that is to be read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from indexer.common.errors import SetupError
from indexer.search.elasticsearch.exchange import Exchange
from indexer.search.elasticsearch.parsing import parse_quickly
from indexer.servers.elasticsearch.connection import Server, session
from indexer.servers.elasticsearch.names import check_index_name
from indexer.servers.elasticsearch.security import Security
from indexer.servers.local_node.paths import data_dir, node_dir


@contextmanager
def exchanges(
    es: str | Sequence[str], index: str, security: Security | None
) -> Iterator[Callable[[], Exchange]]:
    """Gives what makes an exchange for each search, over one connection."""
    check_index_name(index, wildcards=True)
    elsewhere = es or (security or Security()).with_environment().cloud_id
    if not elsewhere and not node_dir(data_dir()).exists():
        raise SetupError(
            "Nothing is indexed yet. Run `warcdex index INPUT` first, or name a server with `es`."
        )
    server = Server.at(es, security)
    with session(server) as client:
        parse_quickly(client)
        yield partial(Exchange, client, server, index)
