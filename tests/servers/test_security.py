import base64
import json
import pickle
import shutil
import ssl
from hashlib import sha256

import pytest

from indexer.common.errors import SetupError, SinkError
from indexer.common.takedowns import Rule
from indexer.search.api import search_index
from indexer.servers.elasticsearch.connection import Server, session
from indexer.servers.elasticsearch.security import TO_BE_SIGNED, Security
from indexer.servers.removal.api import find_covered, take_down
from indexer.servers.removal.places import NamedIndex
from indexer.sinks.elasticsearch.sink import ElasticsearchSink
from tests.conftest import REPOSITORY
from tests.elastic import ADMIN, PASSWORD, make_certificates
from tests.pages import count_missing, page, write_all

# Nothing is sent to an address in these tests unless it is `elastic`.


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def set_variables(monkeypatch, values):
    for name, value in values.items():
        monkeypatch.setenv(f"WARCDEX_ES_{name.upper()}", value)


@pytest.mark.parametrize(
    ("address", "given", "variables", "header"),
    [
        ("node", {}, {"api_key": "a2V5\n"}, "ApiKey a2V5"),
        (
            "node",
            {"api_key": "id:key"},
            {"user": "x", "password": "y"},
            f"ApiKey {encoded('id:key')}",
        ),
        (
            "node",
            {"user": "ann"},
            {"password": " ö:", "api_key": "k"},
            f"Basic {encoded('ann: ö:')}",
        ),
        ("ann@node", {}, {"password": "p", "user": "bob"}, f"Basic {encoded('ann:p')}"),
        ("ann:p@node", {}, {"password": "q", "api_key": "k"}, f"Basic {encoded('ann:p')}"),
        ("node", {"api_key": "a2V5"}, {"aws_region": "us-east-1"}, "ApiKey a2V5"),
        ("node", {"aws_region": "us-east-1"}, {"user": "ann"}, f"{TO_BE_SIGNED}us-east-1"),
        ("node", {}, {"api_key": "", "user": ""}, None),
    ],
)
def test_what_is_given_wins_and_the_environment_fills_the_rest(
    address, given, variables, header, monkeypatch
):
    set_variables(monkeypatch, variables)
    assert Server.at(address, Security(**given)).authorization == header


@pytest.mark.parametrize(
    ("address", "given", "message"),
    [
        ("node", {"api_key": "secret", "user": "ann"}, "both an API key and a user"),
        ("node", {"api_key": "secret\nX: y"}, "API key is not valid"),
        ("ann:secret@node", {"aws_region": "us-east-1"}, "both a user or password and an AWS"),
        ("node", {"aws_region": "secret\n"}, "region is not valid"),
        ("node", {"user": "ann"}, "no password"),
        ("node", {"password": "secret"}, "no user"),
        ("ann:secret@node", {"user": "bob"}, "both in `es` and beside it"),
        ("node", {"ca_file": "absent.crt"}, "Cannot read the CA file"),
        ("node", {"ca_file": __file__}, "holds no certificate"),
        ("node", {"ca_fingerprint": "secret"}, "64 hex digits"),
        ("node", {"ca_fingerprint": "a" * 64, "ca_file": "x"}, "both a CA file and"),
        ("http://node", {"ca_fingerprint": "a" * 64}, "plain http"),
        ("node", {"cloud_id": f"x:{encoded('localhost$a')}"}, "both name a server"),
        ((), {"cloud_id": "secret"}, "cloud id is not valid"),
        ((), {"cloud_id": encoded("localhost")}, "cloud id is not valid"),
        ((), {"api_key": "secret"}, "local node takes no credentials"),
    ],
)
def test_a_wrong_setting_is_named_and_not_quoted(address, given, message):
    with pytest.raises(SetupError, match=message) as raised:
        Server.at(address, Security(**given))
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("content", "port"),
    [("localhost$es$kb", 443), ("localhost:9243$es$kb", 9243), ("localhost$es:9243$kb:1", 9243)],
)
def test_a_cloud_id_is_decoded(content, port, monkeypatch):
    set_variables(monkeypatch, {"cloud_id": f"my crawl:{encoded(content)}"})
    assert Server.at(()).urls == (f"https://es.localhost:{port}",)
    assert Server.at("node").urls == ("http://node:9200",)


def test_the_local_node_gets_no_credentials_but_its_own(local_url, monkeypatch):
    usual = Server.at(())
    set_variables(monkeypatch, {"api_key": "secret", "ca_file": "absent.crt"})
    assert Server.at(()) == usual


def test_secrets_stay_out_of_reprs():
    assert "secret" not in repr(Security(api_key="secret", password="secret"))
    assert "secret" not in repr(Server.at("node", Security(api_key="secret")))


def test_a_ca_file_is_read_as_it_is_saved_and_its_key_is_left_behind(tmp_path):
    make_certificates(tmp_path)
    pem, key = ((tmp_path / name).read_text() for name in ("ca.crt", "ca.key"))
    der = ssl.PEM_cert_to_DER_cert(pem)
    for content in (der, f"\ufeff# Größe\n{key}{pem}".replace("\n", "\r\n").encode()):
        (tmp_path / "saved").write_bytes(content)
        server = Server.at("node", Security(ca_file=tmp_path / "saved"))
        assert server.urls == ("https://node:9200",)
        assert ssl.PEM_cert_to_DER_cert(server.trust.certificates) == der


def test_a_worker_needs_no_ca_file(elastic, tmp_path):
    copy = shutil.copy(elastic.ca_file, tmp_path / "ca.crt")
    sent = pickle.dumps(Server.at(elastic.admin_url, Security(ca_file=copy)))
    copy.unlink()
    with session(pickle.loads(sent)) as client:
        assert client.security.authenticate()["username"] == ADMIN


def test_a_fingerprint_is_taken_as_openssl_prints_it(elastic):
    digest = sha256(ssl.PEM_cert_to_DER_cert(elastic.ca_file.read_text())).digest()
    printed = f"sha256 Fingerprint={digest.hex(':').upper()}"
    with session(Server.at(elastic.admin_url, Security(ca_fingerprint=printed))) as client:
        assert client.info()["version"]["number"].startswith("9.")


def test_an_unknown_server_or_account_is_explained(elastic, tmp_path):
    make_certificates(tmp_path)
    admin, trusting = {"user": ADMIN, "password": PASSWORD}, {"ca_file": elastic.ca_file}
    for url, given, message in [
        (elastic.url, admin, "`es_ca_file`"),
        (elastic.url, admin | {"ca_file": tmp_path / "ca.crt"}, "No secure connection"),
        (elastic.url, admin | {"ca_fingerprint": "a" * 64}, "did not match"),
        (elastic.url.replace("https", "http"), {}, "http or https"),
        (elastic.url, trusting, "WARCDEX_ES_API_KEY"),
        (elastic.url, trusting | {"user": ADMIN, "password": "secret"}, "not accept the user"),
        (elastic.url, trusting | {"api_key": "id:secret"}, "not accept the API key"),
    ]:
        with (
            pytest.raises(SetupError, match=message) as raised,
            session(Server.at(url, Security(**given))),
        ):
            pass
        assert "secret" not in str(raised.value)


def documented_role():
    text = (REPOSITORY / "docs/guides/search-cluster.md").read_text()
    return json.loads(text.split("```json")[1].split("```")[0])["role_descriptors"]["warcdex"]


def with_key(elastic, role):
    key = elastic.client.security.create_api_key(name="test", role_descriptors={"role": role})
    return Security(api_key=key["encoded"], ca_file=elastic.ca_file)


def whole_life(elastic, security, index):
    sink = ElasticsearchSink(Server.at(elastic.url, security), index, id_from="url")
    sink.prepare()
    tally = write_all(sink, [page(1, "Eine Festplatte", "de"), page(2)])
    sink.finish(False)
    assert sum(sink.count_by_source().values()) == tally.indexed == 2
    assert count_missing(sink, tally.ids) == 0
    sink.finalize(replicas=0, force_merge=True, alias="crawl")


def test_the_documented_privileges_do_everything_and_reading_does_for_searches(elastic):
    writer = with_key(elastic, documented_role())
    for index in ("crawl-2025", "crawl-2026"):
        whole_life(elastic, writer, index)
    assert list(elastic.client.indices.get_alias(name="crawl")) == ["crawl-2026"]
    reader = with_key(elastic, {"indices": [{"names": ["crawl"], "privileges": ["read"]}]})
    assert search_index("Festplatten", es=elastic.url, index="crawl", security=reader).total == 1


def test_a_takedown_needs_its_documented_privileges_on_the_index_alone(elastic):
    def server(*privileges):
        role = {"indices": [{"names": ["taken"], "privileges": privileges}]}
        return Server.at(elastic.url, with_key(elastic, role))

    sink, rules = (
        ElasticsearchSink(server("manage", "index"), "taken"),
        [Rule("url", "example.org/1")],
    )
    sink.prepare()
    write_all(sink, [page(1), page(2)])
    sink.finish(True)
    assert (
        find_covered(NamedIndex(server("read", "view_index_metadata"), "taken"), rules).documents
        == 1
    )
    with pytest.raises(SinkError, match=r"unauthorized.*The takedown is stored"):
        take_down(NamedIndex(server("read", "manage"), "taken"), rules)
    assert write_all(sink, [page(1), page(2)]).skipped == {"removed": 1}
    sink.finish(True)
    assert take_down(NamedIndex(server("read", "manage", "delete"), "taken"), rules) == (1, 0)


@pytest.mark.parametrize("lacking", ["manage", "index", "read"])
def test_each_documented_privilege_is_needed(elastic, lacking):
    role = documented_role()
    role["indices"][0]["privileges"].remove(lacking)
    with pytest.raises((SetupError, SinkError), match="unauthorized"):
        whole_life(elastic, with_key(elastic, role), f"crawl-no-{lacking}")
