"""Clusters that forbid some of what we would ask."""

import json
import re
from contextlib import contextmanager

import pytest

from indexer.common.errors import SetupError, SinkError
from indexer.search.api import search_index
from indexer.servers.elasticsearch.cluster_templates import flat_settings
from indexer.servers.elasticsearch.installing import install_template
from indexer.servers.elasticsearch.template import build_template
from tests.pages import (
    client_for,
    count,
    count_missing,
    load,
    page,
    prepared_sink,
    settings_of,
    write_all,
)
from tests.proxy import proxy

AWARENESS = "cluster.routing.allocation.awareness"


@pytest.mark.long
def test_a_cluster_that_balances_zones_gets_the_fewest_replicas_that_it_allows(start_node):
    url = start_node({"node.attr.zone": "a"}).url
    client = client_for(url)

    def balance(zones, default=None):
        settings = {
            f"{AWARENESS}.attributes": "zone",
            f"{AWARENESS}.force.zone.values": zones,
            f"{AWARENESS}.balance": True,
            "cluster.default_number_of_replicas": default,
        }
        client.cluster.put_settings(persistent=settings)

    def replicas(index):
        return int(settings_of(url, index)["number_of_replicas"])

    for zones, default, fewest in (("a,b", None, 1), ("a,b", 0, 1), ("a,b,c", None, 2)):
        balance(zones, default)
        sink = prepared_sink(url, index := f"zones-{fewest}-{str(default).lower()}")
        assert (replicas(index), settings_of(url, index)["refresh_interval"]) == (fewest, "-1")
        write_all(sink, [page(1)])
        sink.finish(True)
        assert (replicas(index), count(url, index)) == (fewest, 1)
        assert "refresh_interval" not in settings_of(url, index)

    with pytest.raises(SetupError, match=r"refuses `replicas=3`\. Give `replicas=5`"):
        sink.finalize(replicas=3, force_merge=False, alias=None)
    sink.finalize(replicas=5, force_merge=False, alias=None)
    assert replicas(index) == 5

    install_template(client, build_template("own-*"))
    client.indices.create(index="own-1", settings={"number_of_replicas": 2})
    assert load(url, "own-1", [page(1)]).indexed == 1


# Elasticsearch 9.4.3 marks these settings, among others, and no more of these paths, as public.
PUBLIC = re.compile(
    r"index\.(analysis\.|similarity\.|refresh_interval|codec|mapping\.(total_fields|exclude_source))"
)
INTERNAL = re.compile(r"/_(cluster|nodes|cat/(?!indices)|template|forcemerge|flush|stats|tasks)")


@contextmanager
def serverless(url):
    """Elastic Serverless cannot be installed. This refuses and hides what that does."""
    client = client_for(url)

    def refused(status, kind, reason):
        return status, json.dumps({"error": {"type": kind, "reason": reason}}).encode()

    def without_private(answer):
        for entry in answer.values():
            flat = flat_settings(entry.get("settings", {}))
            names = {name.split(".")[1] for name in flat if PUBLIC.match(name)}
            shown = {name: entry["settings"]["index"][name] for name in names}
            entry["settings"] = {"index": shown} if shown else {}
        return 200, json.dumps(answer).encode()

    def interfere(request):
        ending = "not available when running in serverless mode"
        if INTERNAL.search(request.path):
            reason = f"Request for uri [{request.path}] exists but is {ending}"
            return refused(410, "api_not_available_exception", reason)
        if request.method == "GET" and re.fullmatch(r"/[^_/][^/]*(/_settings.*)?", request.path):
            return without_private(client.perform_request("GET", request.path).body)
        if request.method == "PUT" and "/_bulk" not in request.path:
            body = json.loads(request.body)
            sent = (
                body if "/_settings" in request.path else body.get("template", body).get("settings")
            )
            if private := [name for name in flat_settings(sent or {}) if not PUBLIC.match(name)]:
                reason = f"Settings [{','.join(private)}] are {ending}"
                return refused(400, "illegal_argument_exception", reason)
        return None

    with proxy(url, interfere) as address:
        yield address


@pytest.fixture
def serverless_url(elastic):
    with elastic.trusted() as url, serverless(url) as address:
        yield address
    elastic.client.indices.delete(index="serverless-*")
    elastic.client.options(ignore_status=404).indices.delete_index_template(name="warcdex-server*")


def test_serverless_is_loaded_finalized_and_searched(serverless_url, elastic, caplog):
    url, index = serverless_url, "serverless-1"
    sink = prepared_sink(url, index, index_shards=3)
    assert sink.prepare() == sink.attach() != ""
    tally = write_all(sink, [page(1, "Eine Festplatte", "de"), page(2)])
    assert (sum(sink.count_by_source().values()), count_missing(sink, tally.ids)) == (2, 0)
    with pytest.raises(SetupError, match="is an index"):
        sink.finalize(replicas=None, force_merge=False, alias=index)
    sink.finalize(replicas=2, force_merge=True, alias="serverless-live")
    for setting in ("index_shards", "replicas", "force_merge"):
        assert f"`{setting}` has no effect: the server" in caplog.text
    assert "refresh_interval" not in settings_of(url, index)
    assert search_index("Festplatten", es=url, index="serverless-live").total == 1


def test_serverless_takes_the_template_and_an_index_made_anew_is_noticed(serverless_url, elastic):
    url, index = serverless_url, "serverless-own"
    install_template(client_for(url), build_template("serverless-*"))
    elastic.client.indices.create(index=index)
    sink = prepared_sink(url, index)
    assert write_all(sink, [page(1)]).indexed == 1
    identity = sink.attach()
    elastic.client.indices.delete(index=index)
    elastic.client.indices.create(index=index)
    assert prepared_sink(url, index).attach() not in ("", identity)
    with pytest.raises(SinkError, match="was deleted during the run"):
        write_all(sink, [page(2)])
