"""`warcdex enricher serve`, as real processes."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import grpc
import psutil
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from indexer.common.errors import EnricherError, SetupError
from indexer.enrich.enricher import Drop, Reject
from indexer.enrich.remote.messages import Request, Response
from scripts.ports import free_port
from tests.archives import only_error
from tests.waiting import eventually

pytestmark = pytest.mark.slow

DONE = {"extra": {"characters": 4}}
DIRECT = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]


def titled(*titles):
    return [{"title": title, "body": "text"} for title in titles]


def health(port, service=""):
    with grpc.insecure_channel(f"127.0.0.1:{port}", DIRECT) as channel, suppress(grpc.RpcError):
        answer = HealthStub(channel).Check(HealthCheckRequest(service=service), timeout=10)
        return HealthCheckResponse.ServingStatus.Name(answer.status)
    return None


def test_a_function_gives_the_same_outcomes_when_served(serve, connect):
    server = serve()
    enricher = connect(server.url, retries=0)
    assert server.url.startswith("grpc://127.0.0.1:")
    assert enricher.description[:3] == ("served:count", "7", ("body", "title"))
    raised = Reject("it raised ValueError: no such ? luck")
    assert enricher.enrich(titled("one", "drop")) == [DONE, Drop("unwanted")]
    assert enricher.enrich(titled("one", "raise")) == [DONE, raised]
    assert enricher.enrich([{"body": "x" * 20_000_000}]) == [{"extra": {"characters": 20_000_000}}]
    with pytest.raises(EnricherError, match="the database is away"):
        enricher.enrich(titled("offline"))
    with pytest.raises(SetupError, match="returned a str for a document"):
        enricher.enrich(titled("wrong"))


def test_another_client_gets_a_result_for_each_document(serve):
    request = Request(documents=[{"extra": "{"}, {"body": "text", "lang": "en"}])
    with grpc.insecure_channel(f"127.0.0.1:{serve().port}", DIRECT) as channel:
        call = channel.unary_unary("/warcdex.v1.Enricher/Enrich", None, Response.FromString)
        bad, good = call(request.SerializeToString()).results
        assert not call(b"").results
    assert bad.rejected == "the document's extra is no JSON"
    assert good.document.extra == '{"characters":4}'


def test_a_crash_or_a_hang_costs_its_document_and_not_the_server(serve, connect):
    url = serve().url
    crashed = Reject("it answered INTERNAL: its process died (Killed)")
    assert connect(url).enrich(titled("one", "crash", "two")) == [DONE, crashed, DONE]
    late = Reject("it took longer than `enrich_timeout`, 2 s")
    assert connect(url, timeout=2).enrich(titled("one", "wait", "two")) == [DONE, late, DONE]


def test_it_is_healthy_only_once_the_enricher_is_loaded(serve, tmp_path):
    (tmp_path / "loading").touch()
    port = free_port()
    serve("--port", port, wait=False)
    assert eventually(lambda: health(port)) == "NOT_SERVING"
    (tmp_path / "loading").unlink()
    eventually(lambda: health(port) == "SERVING")
    assert health(port, "warcdex.v1.Enricher") == "SERVING"


def test_it_can_be_stopped_while_it_loads(serve, tmp_path):
    (tmp_path / "loading").touch()
    server = serve(wait=False)
    eventually(psutil.Process(server.pid).children)
    server.terminate()
    assert server.communicate(timeout=20) == ("", "")
    assert server.returncode == 0


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_lets_the_calls_of_all_processes_finish(serve, connect, tmp_path, stop):
    server = serve("--processes", 2)
    with ThreadPoolExecutor() as pool:
        calls = [pool.submit(connect(server.url, retries=0).enrich, titled("wait")) for _ in "ab"]
        try:
            eventually(lambda: len(list(tmp_path.glob("waiting-*"))) == 2)
            assert health(server.port) == "SERVING"
            server.send_signal(stop)
            eventually(lambda: health(server.port) != "SERVING")
        finally:
            (tmp_path / "go").touch()
        assert [call.result() for call in calls] == [[DONE]] * 2
    assert server.communicate(timeout=30) == ("", "")
    assert server.returncode == 0


def test_a_killed_server_leaves_no_process(serve, connect, tmp_path):
    server = serve()
    (child,) = psutil.Process(server.pid).children()
    with ThreadPoolExecutor() as pool:
        call = pool.submit(connect(server.url, retries=0).enrich, titled("wait"))
        eventually(lambda: list(tmp_path.glob("waiting-*")))
        server.kill()
        assert isinstance(call.exception(), EnricherError)
    # The child shares these pipes, so they close only when it has ended too.
    server.communicate(timeout=20)
    assert (tmp_path / f"waiting-{child.pid}").exists()


def test_a_port_in_use_is_named(serve, warcdex):
    port = serve().port
    result = warcdex("enricher", "serve", "json:loads", "--port", port)
    assert result.stderr.splitlines() == [only_error(result, 2)]
    assert f"Cannot listen on 127.0.0.1:{port}" in result.stderr


def test_tls_needs_an_authority_that_is_trusted(serve, connect, certificates, monkeypatch):
    ca, other_ca = str(certificates / "ca.crt"), str(certificates / "other/ca.crt")
    server = serve(
        "--cert-file", certificates / "chain.crt", "--key-file", certificates / "node.key"
    )
    plain = f"grpc://127.0.0.1:{server.port}"
    assert connect(plain, ca_file=ca).enrich(titled("one")) == [DONE]
    with pytest.raises(SetupError, match="without TLS"):
        connect(plain)
    for access in ({}, {"ca_file": other_ca}):
        with pytest.raises(SetupError, match="CERTIFICATE_VERIFY_FAILED"):
            connect(server.url, **access)
    monkeypatch.setenv("SSL_CERT_FILE", ca)
    assert connect(server.url).enrich(titled("one")) == [DONE]


def test_mutual_tls_admits_only_signed_clients(serve, connect, certificates):
    def identity(folder):
        return {"cert_file": str(folder / "chain.crt"), "key_file": str(folder / "node.key")}

    ca, (cert, key) = str(certificates / "ca.crt"), identity(certificates).values()
    url = serve("--cert-file", cert, "--key-file", key, "--ca-file", ca).url
    assert connect(url, ca_file=ca, **identity(certificates)).enrich(titled("one")) == [DONE]
    for stranger in ({}, identity(certificates / "other")):
        with pytest.raises(SetupError, match="`enrich_cert_file` fit it"):
            connect(url, ca_file=ca, **stranger)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"ca_file": "absent"}, "Cannot read .*absent"),
        ({"ca_file": "node.key"}, "holds no certificate"),
        ({"key_file": "node.key"}, "needs `enrich_cert_file`"),
        ({"cert_file": "chain.crt"}, "belong together"),
        ({"cert_file": "chain.crt", "key_file": "other/node.key"}, "belong together"),
    ],
)
def test_a_flaw_in_a_tls_file_is_named(connect, certificates, files, message):
    paths = {name: str(certificates / file) for name, file in files.items()}
    with pytest.raises(SetupError, match=message):
        connect(f"grpc://127.0.0.1:{free_port()}", **paths)
