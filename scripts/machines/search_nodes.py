"""An OpenSearch cluster on three hosts. Each runs a local node, told to join the others."""

import http.client
import json
import shutil
import sys
from contextlib import closing
from typing import Any

from indexer.servers.local_node.install import ensure_installed
from indexer.servers.local_node.paths import make_programs_dir
from indexer.servers.local_node.secret import FILE_NAME, USER, ensure_secret

from .site import ADDRESSES, SEARCH_NODES, Site
from .waiting import expect, until

PORT = 9200
_START = """
import json, sys
from indexer.servers.local_node import NodeOptions, start
quick = ("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
start(NodeOptions(384, int(sys.argv[1]), json.loads(sys.argv[2]), quick, False))
"""
_ADD_ADDRESS = """
ip address del 127.0.0.1/8 dev lo
ip address add 127.0.0.1/24 dev lo
echo 1 >/proc/sys/net/ipv4/conf/eth0/route_localnet
ip address add "$1/24" dev eth0 scope link
"""
# With its defaults, OpenSearch takes over a minute and a half to replace a silent manager.
_QUICK_FAILOVER: dict[str, object] = {
    "cluster.fault_detection.leader_check.timeout": "4s",
    "cluster.fault_detection.follower_check.timeout": "4s",
    "cluster.publish.timeout": "10s",
    "transport.connect_timeout": "5s",
}
_TAKEN = {"acknowledged": True}


def _transport_address(name: str) -> str:
    """In the loopback range, though it lies on the hosts' network like any other.

    That keeps OpenSearch in its development mode. For production it demands kernel settings and
    limits of the whole machine, which a test must not change.
    """
    return f"127.{ADDRESSES[name].partition('.')[2]}"


class SearchNodes:
    def __init__(self, site: Site) -> None:
        ensure_installed(make_programs_dir())  # Here, since the hosts can download nothing.
        self._site, self._secret = site, ensure_secret(site.folder)
        self.account = {"WARCDEX_ES_USER": USER, "WARCDEX_ES_PASSWORD": self._secret.password}
        self.addresses = ",".join(f"{name}:{PORT}" for name in SEARCH_NODES)

    def start(self) -> None:
        """Those whose hosts are down. Returns when all three are in the cluster."""
        starts = []
        for name in SEARCH_NODES:
            if self._site.is_up(name):
                continue
            host = self._site.host(name)
            host.run("sh", "-ec", _ADD_ADDRESS, "sh", _transport_address(name))
            host.path("/data/node").mkdir(parents=True, exist_ok=True)
            shutil.copy(self._site.folder / FILE_NAME, host.path("/data/node"))
            settings = _QUICK_FAILOVER | {
                "node.name": name,
                "http.host": "0.0.0.0",
                "transport.host": _transport_address(name),
                "transport.port": 9300,
                "discovery.type": "zen",
                "discovery.seed_hosts": list(map(_transport_address, SEARCH_NODES)),
                "cluster.initial_cluster_manager_nodes": SEARCH_NODES,
            }
            places = {
                "WARCDEX_DATA_DIR": "/data",
                "XDG_CACHE_HOME": f"{make_programs_dir().parent}",
            }
            command = sys.executable, "-c", _START, PORT, json.dumps(settings)
            starts.append(host.start(*command, log=self._site.log(name), env=places))
        until("the search nodes have started", lambda: None not in [s.poll() for s in starts])
        expect("The search nodes' exit statuses", any(each.returncode for each in starts), False)
        until("the search nodes have joined", lambda: self.health().get("number_of_nodes") == 3)
        # OpenSearch's own default, which a local node changes.
        usual = {"persistent": {"cluster.default_number_of_replicas": None}}
        self.ask("PUT", "/_cluster/settings", usual)

    def ask(self, method: str, path: str, body: object = None) -> Any:
        node = next(filter(self._site.is_up, SEARCH_NODES))
        headers = {"authorization": self._secret.authorization, "content-type": "application/json"}

        def request() -> Any:
            with closing(http.client.HTTPConnection(ADDRESSES[node], PORT, timeout=120)) as link:
                link.request(method, path, json.dumps(body) if body else None, headers)
                return json.load(link.getresponse())

        return self._site.host(node).on_its_network(request)

    def health(self, index: str = "") -> dict[str, Any]:
        return dict(self.ask("GET", f"/_cluster/health/{index}"))

    def want_replica(self, index: str) -> None:
        """From the start, as an administrator's template asks for one."""
        settings = {"number_of_replicas": 1, "unassigned.node_left.delayed_timeout": 0}
        template = {"index_patterns": [index], "template": {"settings": settings}}
        expect("The template", self.ask("PUT", f"/_index_template/{index}", template), _TAKEN)

    def copies(self, index: str) -> list[dict[str, str]]:
        """Of each index shard, with `shard`, `prirep` and `node`."""
        return list(self.ask("GET", f"/_cat/shards/{index}?format=json&h=shard,prirep,node"))

    def primary_terms(self, index: str) -> dict[str, int]:
        """Each grows when another copy becomes the primary."""
        state = self.ask("GET", f"/_cluster/state/metadata/{index}?filter_path=**.primary_terms")
        return dict(state["metadata"]["indices"][index]["primary_terms"])

    def writes(self, index: str) -> int:
        stats = self.ask("GET", f"/{index}/_stats/indexing")
        return int(stats["_all"]["primaries"]["indexing"]["index_total"])

    def documents(self, index: str, copy: dict[str, str], fields: list[str]) -> list[Any]:
        only = f"_shards:{copy['shard']}%7C_only_nodes:{copy['node']}"
        request = {"size": 10_000, "_source": fields}
        answer = self.ask("POST", f"/{index}/_search?preference={only}", request)
        return [hit["_source"] for hit in answer["hits"]["hits"]]
