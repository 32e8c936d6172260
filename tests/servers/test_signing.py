"""Amazon OpenSearch Service, as a proxy that checks signatures before a real node."""

import json
import os
import re
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from urllib.parse import quote, unquote

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from indexer.common import extras
from indexer.common.errors import SetupError
from indexer.search.api import search_index
from indexer.servers.elasticsearch import connection
from indexer.servers.elasticsearch.connection import Server, session
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.elasticsearch.sink import ElasticsearchSink
from tests.pages import count, page, write_all
from tests.proxy import proxy

REGION, KEY, SECRET, TOKEN = "eu-central-1", "MADEUPKEY", "made-up-secret", "made-up/token+="
SIGNING = Security(aws_region=REGION)
_AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(\w+)/.*SignedHeaders=(.*), Signature=(.*)"
)


@pytest.fixture(autouse=True)
def made_up_credentials(monkeypatch, tmp_path):
    """botocore finds nothing of the user's, and asks no metadata address."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    monkeypatch.setenv("AWS_SESSION_TOKEN", TOKEN)


@pytest.fixture
def no_variables(monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
        monkeypatch.delenv(name)


def forbidden(text, key="Message"):
    return 403, json.dumps({key: text}).encode()


@contextmanager
def domain(url, prefix=""):
    """Yields its address, and the requests that it has admitted."""
    admitted = []

    def check(request):
        if not (found := _AUTHORIZATION.fullmatch(request.authorization or "")):
            return forbidden("User: anonymous is not authorized to perform: es:ESHttpGet")
        key, names, signature = found.groups()
        path, _, query = request.path.partition("?")
        pairs = [pair.partition("=")[::2] for pair in query.split("&") if pair]
        query = "&".join("=".join(quote(unquote(part), "") for part in pair) for pair in pairs)
        headers = {name: request.headers[name] for name in names.split(";")}
        assert {"host", "x-amz-date", "x-amz-security-token"} <= headers.keys()
        headers["x-amz-content-sha256"] = sha256(request.sent).hexdigest()
        seen = AWSRequest(request.method, f"http://{headers['host']}{path}?{query}", headers)
        seen.context["timestamp"] = headers["x-amz-date"]
        signer = SigV4Auth(Credentials(key, SECRET), "es", REGION)
        canonical = signer.canonical_request(seen)
        if signer.signature(signer.string_to_sign(seen, canonical), seen) != signature:
            return forbidden(f"The signature does not match.\n\n'{canonical}'", "message")
        admitted.append(request)
        return None

    with proxy(url, check, prefix) as address:
        yield address, admitted


@pytest.mark.parametrize("prefix", ["", "/a%20b/é"])
def test_compressed_bodies_and_odd_paths_and_queries_are_signed(
    local_url, index_name, monkeypatch, prefix
):
    index = f"{index_name}-é%+(x)=&~"
    with domain(local_url, quote(prefix, "/%")) as (url, admitted):
        monkeypatch.setattr(connection, "is_loopback", lambda host: False)
        url = url.replace(quote(prefix, "/%"), prefix)
        sink = ElasticsearchSink(Server.at(url, SIGNING), index)
        sink.prepare()
        assert write_all(sink, [page(1, "Größe und Gewicht", "de")]).indexed == 1
        sink.finalize(replicas=0, force_merge=True, alias=f"{index_name}-live")
        assert search_index("Größen", es=url, index=f"{index_name}-*", security=SIGNING).total == 1
        with session(sink.server) as client:
            query = 'body_lang.de:(Größe +und "a=b&c") OR x\\/y* OR 100%'
            assert client.count(index=[index, f"{index_name}*"], q=query, df="")["count"] == 1
            client.indices.delete(index=index)
    (bulk,) = [request for request in admitted if "/_bulk" in request.path]
    assert bulk.sent != bulk.body


def test_workers_sign_and_the_run_folder_holds_no_credentials(
    warcdex, local_url, index_name, crawl, tmp_path
):
    with domain(local_url) as (url, _):
        call = ["--es", url, "--es-aws-region", REGION, "--index", index_name]
        done = warcdex("index", crawl, *call, "--run-dir", tmp_path / "run", "--workers", 2)
    assert done.returncode == 0, done.stderr
    assert f"--es-aws-region {REGION}" in done.stdout + done.stderr
    assert count(local_url, index_name) == 15
    stored = b"".join(file.read_bytes() for file in (tmp_path / "run").rglob("*") if file.is_file())
    assert index_name.encode() in stored
    assert not [secret for secret in (KEY, SECRET, TOKEN) if secret.encode() in stored]


def test_credentials_that_expire_are_renewed(local_url, no_variables, tmp_path):
    def issue(key, minutes):
        expiry = (datetime.now(UTC) + timedelta(minutes=minutes)).isoformat()
        secrets = {"AccessKeyId": key, "SecretAccessKey": SECRET, "SessionToken": TOKEN}
        issued.write_text(json.dumps({"Version": 1, "Expiration": expiry} | secrets))

    issued = tmp_path / "issued.json"
    program = f"{sys.executable} -m json.tool {issued}"
    (tmp_path / "AWS_CONFIG_FILE").write_text(f"[default]\ncredential_process = {program}\n")
    issue("FIRST", 5)
    with domain(local_url) as (url, admitted), session(Server.at(url, SIGNING)) as client:
        for key in ("SECOND", "NEVER"):
            issue(key, 60)
            client.info()
    keys = [_AUTHORIZATION.fullmatch(request.authorization)[1] for request in admitted]
    assert keys == ["FIRST", "SECOND", "SECOND"]


def refused(url, security=SIGNING):
    with domain(url) as (address, _), pytest.raises(SetupError) as raised:
        ElasticsearchSink(Server.at(address, security), "refused").prepare()
    return str(raised.value)


def test_the_services_own_text_is_shown_without_the_token(monkeypatch):
    said = refused(None, Security())
    assert "User: anonymous is not authorized" in said
    assert "give `es_aws_region`" in said
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    said = refused(None)
    assert "The signature does not match" in said
    assert "x-amz-security-token:***" in said
    assert TOKEN not in said


def test_missing_credentials_and_a_missing_extra_are_named(no_variables, monkeypatch):
    assert refused(None).startswith("There are no AWS credentials to sign with (Unable to locate")
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert "warcdex[aws]" in refused(None)
