"""Finding and registering services, with a real Consul."""

import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from indexer import RunOptions
from indexer.common import backoff
from indexer.common.errors import EnricherError, SetupError
from indexer.enrich.enricher import Description
from indexer.enrich.remote import instances
from indexer.enrich.remote.consul import find_agent
from indexer.enrich.remote.registration import advertised
from indexer.run.enrichment import kept_enrichment
from scripts.ports import free_port
from tests.consul import running_consul
from tests.waiting import eventually


@pytest.fixture
def name(request):
    return request.node.originalname


@pytest.fixture
def fresh_lists(monkeypatch):
    monkeypatch.setattr(instances, "_LIST_SECONDS", 0)
    monkeypatch.setattr(backoff, "_REST_PER_SECOND_LOST", 0)


def answering(enricher, calls=4):
    return sorted(enricher.enrich([{"title": "one"}])[0]["extra"]["by"] for _ in range(calls))


@pytest.mark.parametrize(
    ("typed", "variables", "agent"),
    [
        (None, {}, "http://127.0.0.1:8500"),
        (None, {"CONSUL_HTTP_ADDR": "host:1"}, "http://host:1"),
        (None, {"CONSUL_HTTP_ADDR": "host", "CONSUL_HTTP_SSL": "true"}, "https://host:8500"),
        ("HTTPS://host/", {"CONSUL_HTTP_ADDR": "other:1"}, "https://host:443"),
        ("http://host:1", {"CONSUL_HTTP_SSL": "true"}, "https://host:1"),
        (None, {"CONSUL_HTTP_ADDR": "HTTP://host:1", "CONSUL_HTTP_SSL": "T"}, "https://host:1"),
        ("host:1", {"CONSUL_HTTP_SSL": "true\r"}, "https://host:1"),
        ("https://host:1", {"CONSUL_HTTP_SSL": "false"}, "https://host:1"),
        ("[::1]:2", {}, "http://[::1]:2"),
    ],
)
def test_the_agents_address(typed, variables, agent, monkeypatch):
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    assert str(find_agent(typed)) == agent


@pytest.mark.parametrize("typed", ["http://me:secret@host:1", "unix:///run/secret", "host:port"])
def test_a_malformed_address_is_refused_unquoted(typed):
    with pytest.raises(SetupError, match="not valid") as caught:
        find_agent(typed)
    assert "secret" not in str(caught.value)


def test_an_unclear_wish_for_tls_is_not_taken_for_a_no(monkeypatch):
    monkeypatch.setenv("CONSUL_HTTP_SSL", "yes")
    with pytest.raises(SetupError, match="CONSUL_HTTP_SSL is 'yes'"):
        find_agent("host:1")


def test_the_token_of_a_file_goes_first(tmp_path, monkeypatch):
    monkeypatch.setenv("CONSUL_HTTP_TOKEN", "of-the-variable")
    monkeypatch.setenv("CONSUL_HTTP_TOKEN_FILE", str(tmp_path / "secret"))
    with pytest.raises(SetupError, match="CONSUL_HTTP_TOKEN_FILE: No such file") as caught:
        find_agent("host:1")
    assert "secret" not in str(caught.value)
    (tmp_path / "secret").write_text("of-the-file\r\n", "utf-8-sig")
    assert find_agent("host:1").token == "of-the-file"


class Redirecting(BaseHTTPRequestHandler):
    """Answers as a proxy might that stands before the agent: it quotes the request."""

    def do_GET(self):
        self.server.asked.append((self.path, self.headers["X-Consul-Token"]))
        self.send_response(307)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(str(self.headers).encode())


@pytest.fixture
def listener(monkeypatch):
    monkeypatch.setenv("CONSUL_HTTP_TOKEN", "the-token")
    with HTTPServer(("127.0.0.1", 0), Redirecting) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_token_is_not_sent_in_clear_when_tls_is_wanted(listener, monkeypatch):
    monkeypatch.setenv("CONSUL_HTTP_SSL", "true")
    with pytest.raises(SetupError, match=r"Cannot reach Consul at https://127\.0\.0\.1"):
        find_agent(listener.url).healthy("any")
    assert listener.asked == []


def test_the_token_reaches_no_proxy_no_redirect_and_no_message(listener, monkeypatch):
    monkeypatch.setenv("http_proxy", listener.url)
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(SetupError, match="answered 307") as caught:
        find_agent(listener.url).healthy("any")
    # A proxy would be asked for the whole URL.
    assert listener.asked == [("/v1/health/service/any?passing=true", "the-token")]
    assert "the-token" not in str(caught.value)


def test_the_advertised_address():
    assert advertised(None, "127.0.0.1") == ("127.0.0.1", None)
    assert advertised(None, "0.0.0.0") == (socket.gethostname(), None)
    assert advertised("gpu:7", "0.0.0.0") == ("gpu", 7)


def test_a_run_folder_keeps_the_agent_with_its_tls_and_never_an_unused_address(monkeypatch):
    monkeypatch.setenv("CONSUL_HTTP_SSL", "true")
    used = RunOptions(enrich="consul://a", consul="http://host:1")
    assert kept_enrichment(used)["consul"] == "https://host:1"
    assert "consul" not in kept_enrichment(RunOptions(enrich="entities", consul="a:secret@host"))


def test_calls_are_spread_over_the_healthy(consul, name, third_party, connect, fresh_lists):
    a, b, c = (third_party(label, description=None) for label in "abc")
    consul.register(name, a.port)
    consul.register(name, b.port)
    consul.register(name, c.port, "critical")
    enricher = connect(f"consul://{name}", consul=consul.url)
    assert enricher.description == Description(f"consul://{name}", "")
    assert answering(enricher) == list("aabb")
    consul.register(name, c.port)
    consul.register(name, a.port, "critical")
    assert answering(enricher) == list("bbcc")


def test_an_instance_that_fails_everything_costs_no_document(consul, name, third_party, connect):
    for service in (third_party("a"), third_party("b", always="raise")):
        consul.register(name, service.port)
    assert answering(connect(f"consul://{name}", consul=consul.url)) == list("aaaa")


def test_an_instance_of_another_version_is_left_out(consul, name, third_party, connect, caplog):
    a, b = third_party("a"), third_party("b")
    for service in (a, b):
        consul.register(name, service.port)
    enricher = connect(f"consul://{name}", consul=consul.url, retries=0)
    b.set(description={"name": "third", "version": "2"})
    assert answering(enricher) == list("aaaa")
    assert caplog.text.count("That instance is left out") == 1
    with pytest.raises(SetupError, match=f"The instances of consul://{name} differ"):
        connect(f"consul://{name}", consul=consul.url)
    for service in (a, b):
        consul.register(name, service.port, "critical")
    a.kill()
    with pytest.raises(EnricherError):
        answering(enricher)
    with pytest.raises(EnricherError, match="has no healthy instance"):
        answering(enricher)


def test_a_wrong_name_or_agent_shows_at_the_start(consul, connect):
    with pytest.raises(SetupError, match="lists no healthy instance of nobody"):
        connect("consul://nobody", consul=consul.url)
    with pytest.raises(SetupError, match=r"Cannot reach Consul .* refused"):
        connect("consul://nobody", consul=f"127.0.0.1:{free_port()}")


@pytest.mark.consul
def test_a_token_tls_and_an_outage_of_consul(
    tmp_path, certificates, third_party, connect, serve, monkeypatch, fresh_lists
):
    with running_consul(tmp_path, "the-token", certificates) as consul:
        consul.register("guarded", third_party().port)
        monkeypatch.setenv("CONSUL_HTTP_ADDR", consul.https_url)
        with pytest.raises(SetupError, match="CONSUL_CACERT"):
            connect("consul://guarded")
        monkeypatch.setenv("CONSUL_CACERT", str(certificates / "ca.crt"))
        with pytest.raises(SetupError, match="CONSUL_HTTP_TOKEN"):
            connect("consul://guarded")
        denied = serve("--register", "ours", wait=False)
        assert "answered 403" in denied.communicate(timeout=60)[1]
        (tmp_path / "token").write_text("the-token\n")
        monkeypatch.setenv("CONSUL_HTTP_TOKEN_FILE", str(tmp_path / "token"))
        monkeypatch.setenv("CONSUL_HTTP_ADDR", consul.https_url.replace("https", "http"))
        monkeypatch.setenv("CONSUL_HTTP_SSL", "true")
        server = serve("--register", "ours")
        consul.await_listed("ours", server.port)
        enricher = connect("consul://guarded", retries=0)
        assert answering(enricher, 1) == ["a"]
        assert "the-token" not in repr(enricher)
    assert answering(enricher, 1) == ["a"]
    server.terminate()
    assert "ours was not deregistered" in server.communicate(timeout=60)[1]
    assert server.returncode == 0


def test_a_server_stays_registered_until_it_is_stopped(consul, name, serve):
    server = serve("--register", name, "--consul", consul.url)
    consul.await_listed(name, server.port)
    (check,) = consul.agent.call("GET", f"health/checks/{name}")
    assert check["Type"] == "grpc"
    consul.agent.call("PUT", f"agent/service/deregister/{check['ServiceID']}")
    eventually(lambda: check["ServiceID"] in consul.agent.call("GET", "agent/services"))
    server.terminate()
    assert server.wait(30) == 0
    assert check["ServiceID"] not in consul.agent.call("GET", "agent/services")


@pytest.mark.parametrize("mutual", [False, True])
def test_a_server_with_tls_passes_its_check(consul, serve, connect, certificates, mutual):
    ca, cert, key = (str(certificates / file) for file in ("ca.crt", "chain.crt", "node.key"))
    flags = ["--cert-file", cert, "--key-file", key, *(["--ca-file", ca] if mutual else [])]
    name = f"tls-{mutual}"
    server = serve("--register", name, "--consul", consul.url, *flags)
    consul.await_listed(name, server.port)
    access = {"consul": consul.url, "ca_file": ca, "cert_file": cert, "key_file": key}
    outcomes = connect(f"consul://{name}", **access).enrich([{"body": "text"}])
    assert outcomes == [{"extra": {"characters": 4}}]
    server.terminate()
    assert server.communicate(timeout=30) == ("", "")


def test_an_advertised_address_that_is_wrong_ends_the_server(consul, name, serve):
    wrong = f"127.0.0.1:{free_port()}"
    server = serve("--register", name, "--consul", consul.url, "--advertise", wrong, wait=False)
    assert f"Consul's check of {wrong} fails" in server.communicate(timeout=60)[1]
    assert server.returncode == 2
    assert name not in str(consul.agent.call("GET", "agent/services"))
