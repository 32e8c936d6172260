"""Takes an index shard away from a real server that goes on running."""

from contextlib import contextmanager

from tests.pages import client_for
from tests.solr import ask

_RECOVERIES_AT_ONCE = "cluster.routing.allocation.node_initial_primaries_recoveries"


@contextmanager
def index_shard_away(url, index):
    """The first index shard is shut down, and waits for its turn to recover until the end."""
    client = client_for(url)
    (node,) = client.nodes.info()["nodes"]
    client.cluster.put_settings(persistent={_RECOVERIES_AT_ONCE: 0})
    try:
        cancel = {"index": index, "shard": 0, "node": node, "allow_primary": True}
        client.cluster.reroute(commands=[{"cancel": cancel}])
        yield
    finally:
        client.cluster.put_settings(persistent={_RECOVERIES_AT_ONCE: None})
        client.cluster.reroute()
        client.cluster.health(index=index, wait_for_status="yellow")


def unload_index_shard(url, collection):
    status = ask(url, "admin/collections", action="CLUSTERSTATUS", collection=collection)
    shards = status["cluster"]["collections"][collection]["shards"]
    (replica,) = shards["shard2"]["replicas"].values()
    ask(url, "admin/cores", action="UNLOAD", core=replica["core"])
