import base64
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.common.errors import IncompleteIndexError, SetupError, SinkError
from indexer.search.request import SearchRequest
from indexer.search.solr.searcher import SolrSearcher
from scripts.ports import free_port
from tests.elastic import make_certificates
from tests.pages import count_missing, page, write_all
from tests.proxy import DROP, proxy
from tests.solr import Solr, ask, prepared_solr_sink, stored_documents

pytestmark = pytest.mark.solr


def test_a_gateways_faults_are_waited_out_or_stop_the_run(solr, collection):
    faults, limit, refusal = [], 5000, None

    def interfere(request):
        if "/update" not in request.path:
            return None
        if len(request.body) > limit:
            return 413, b"Too large"
        return faults.pop() if faults else refusal

    with proxy(solr, interfere) as url:
        sink = prepared_solr_sink(url, collection, bulk_docs=30, patience=3)
        faults += [DROP, (429, b"Slow down"), (503, b"Busy"), (502, b"Bad gateway")]
        tally = write_all(sink, [page("huge", "word " * 2000), *map(page, range(50))])
        assert (faults, tally.indexed, [one.id for one in tally.failures]) == ([], 50, ["huge"])
        assert "HTTP 413" in tally.failures[0].reason
        assert count_missing(sink, tally.ids) == 0

        for status, message in [(503, "Gave up"), (403, "permission"), (400, "HTTP 400")]:
            refusal = status, b"No"
            with pytest.raises(SinkError, match=f"{message}.* resumes the run"):
                write_all(sink, [page(1), page(2)])
        refusal = 200, b"<p>Please sign in</p>"
        with pytest.raises(SinkError, match="does not answer as Solr does"):
            write_all(sink, [page(1)])


def test_a_wrong_port_or_path_is_named_at_once(solr):
    with pytest.raises(SetupError, match=r"does not answer \(Connection refused\)"):
        prepared_solr_sink(f"127.0.0.1:{free_port()}", "crawl")
    with pytest.raises(SetupError, match="does not answer as Solr does"):
        prepared_solr_sink(solr.replace("/solr", "/slor"), "crawl")


def test_a_missing_index_shard_is_never_counted_as_a_loss(solr, collection):
    sink = prepared_solr_sink(solr, collection, index_shards=2, patience=1)
    write_all(sink, map(page, range(10)))
    shard = {"collection": collection, "shard": "shard2", "count": 1}
    status = ask(solr, "admin/collections", action="CLUSTERSTATUS", **shard)["cluster"]
    (replica,) = status["collections"][collection]["shards"]["shard2"]["replicas"].values()
    ask(solr, "admin/cores", action="UNLOAD", core=replica["core"])
    with pytest.raises(IncompleteIndexError, match="recovered, run the same command"):
        sink.count_by_source()
    with pytest.raises(SinkError, match="Gave up"):
        write_all(sink, map(page, range(10)))


def test_a_plain_solr_has_fallbacks_and_keeps_what_it_acknowledged_over_a_kill(request):
    server = Solr()
    request.addfinalizer(server.discard)
    sink = prepared_solr_sink(server.start().url, "crawl")
    texts = {"pl": "dyskami", "uk": "дисками", "zh": "如何对硬盘进行分区", "vi": "Ổ cứng"}
    assert write_all(sink, [page(lang, text, lang) for lang, text in texts.items()]).indexed == 4
    server.kill()
    with ThreadPoolExecutor(1) as thread:
        restart = thread.submit(server.start)
        # So many that the next start takes a while to replay them.
        assert write_all(sink, [page(n, "word " * 300) for n in range(1000)]).indexed == 1000
        restart.result()
    server.kill()
    with ThreadPoolExecutor(1) as thread:
        restart = thread.submit(server.start)
        assert sum(sink.count_by_source().values()) == 1004
        restart.result()
    sink.finish(True)
    assert len(stored_documents(server.url, "crawl")) == 1004

    searcher = SolrSearcher(server.url, "crawl")
    for query, lang in [("dysk", "pl"), ("диск", "uk"), ("硬盘", "zh"), ("盘", "zh"), ("ổ", "vi")]:
        assert [hit.lang for hit in searcher.search(SearchRequest(query)).hits] == [lang]
    assert searcher.search(SearchRequest('"如何对硬盘进行分区"')).total == 1
    assert searcher.search(SearchRequest("盘硬")).total == 0


def test_https_and_an_account_lead_to_the_advice_for_a_standalone_solr(request, tmp_path):
    make_certificates(tmp_path)
    export = "pkcs12 -export -in chain.crt -inkey node.key -out node.p12 -passout pass:secret"
    subprocess.run(["openssl", *export.split()], cwd=tmp_path, check=True)
    stores = {f"solr.jetty.{kind}store": tmp_path / "node.p12" for kind in ("key", "trust")}
    stores |= {f"{store}.password": "secret" for store in stores}
    stores |= {"solr.jetty.ssl.sni.host.check.enabled": "false"}
    server = Solr(cloud=False, properties=stores, ca_file=tmp_path / "ca.crt")
    request.addfinalizer(server.discard)
    digest = hashlib.sha256(hashlib.sha256(b"salt" + b"p@ss").digest()).digest()
    credentials = {"ada": b" ".join(map(base64.b64encode, (digest, b"salt"))).decode()}
    basic = {"class": "solr.BasicAuthPlugin", "credentials": credentials}
    (server.home / "security.json").write_text(json.dumps({"authentication": basic}))
    server.start()

    def refusal(url, **variables):
        # Certificates are loaded once in a process.
        code = f"from tests.solr import *; prepared_solr_sink({url!r}, 'crawl')"
        ended = subprocess.run(
            [sys.executable, "-c", code], env=os.environ | variables, capture_output=True, text=True
        )
        return ended.stderr.splitlines()[-1]

    trust = {"SSL_CERT_FILE": str(tmp_path / "ca.crt")}
    account = {"WARCDEX_SOLR_USER": "ada", "WARCDEX_SOLR_PASSWORD": "p@ss"}
    assert "Set SSL_CERT_FILE" in refusal(server.url)
    assert "asks for an account" in refusal(server.url, **trust)
    assert "does not accept the account" in refusal(server.url.replace("//", "//ada:no@"), **trust)
    assert "without --user-managed" in refusal(server.url, **trust, **account)
    assert "without --user-managed" in refusal(server.url.replace("//", "//ada:p%40ss@"), **trust)
