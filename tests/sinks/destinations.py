"""Every kind of destination: the command that fills one, and another way to see what it holds."""

import shutil
import uuid
from collections.abc import Callable
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
from xopen import xopen

from indexer import read_documents
from indexer.postings.storage.index import Index
from indexer.servers.elasticsearch.vectors import PACKED
from tests import kafka, solr
from tests.pages import client_for


class Destination(NamedTuple):
    command: list
    stored: Callable[[], list[dict]]
    delete: Callable[[], None]
    fields: tuple = ()
    """Those that `stored` gives, if not all."""
    repeats: bool = False
    """Whether a document that is sent again is there twice."""


def plain(fields):
    return {name.partition("_lang.")[0]: value for name, value in fields.items()}


def _name():
    return f"test-{uuid.uuid4().hex[:12]}"


def _search_server(url, request):
    name, client = _name(), client_for(url)

    def stored():
        found = client.search(index=name, size=10_000, source_excludes=[PACKED])
        return [plain(hit["_source"]) for hit in found["hits"]["hits"]]

    def delete():
        client.indices.delete(index=name, ignore_unavailable=True)

    request.addfinalizer(delete)
    return Destination(["index", "--es", url, "--index", name], stored, delete)


def _opensearch(request, folder):
    return _search_server(request.getfixturevalue("local_url"), request)


def _elasticsearch(request, folder):
    server = request.getfixturevalue("elastic")
    patch = request.getfixturevalue("monkeypatch")
    patch.setenv("SSL_CERT_FILE", str(server.ca_file))
    user, _, password = server.admin_url.partition("//")[2].rpartition("@")[0].partition(":")
    # `retry` and `status` know the address from the run folder, which keeps no secret.
    patch.setenv("WARCDEX_ES_USER", user)
    patch.setenv("WARCDEX_ES_PASSWORD", password)
    return _search_server(server.admin_url, request)


def _solr(request, folder):
    url, name = request.getfixturevalue("solr"), _name()
    request.addfinalizer(lambda: solr.delete_collection(url, name))
    return Destination(
        ["index", "--solr", url, "--index", name],
        lambda: solr.stored_documents(url, name),
        lambda: solr.delete_collection(url, name),
    )


def _rounded(flat):
    """A message has its vector in float32."""
    vector = [round(value, 7) for value in flat.get("embedding", ())]
    return flat | {"embedding": vector} if vector else flat


def _kafka(request, folder):
    server, name = request.getfixturevalue("kafka"), _name()
    return Destination(
        ["index", "--kafka", server.address, "--topic", name],
        lambda: list(map(_rounded, kafka.stored_documents(server.address, name))),
        lambda: kafka.delete_topic(server, name),
        repeats=True,
    )


def _postings(request, folder):
    def stored():
        with Index(folder) as index:
            records = [index.records[number] for number in range(index.size)]
        return [{"warc_trec_id": each.trec_id, "title": each.title} for each in records]

    command = ["postings", "build", "--to", folder]
    return Destination(command, stored, lambda: shutil.rmtree(folder), ("warc_trec_id", "title"))


def _read_back(folder):
    return list(map(plain, read_documents(folder)))


def _xml(folder):
    documents = []
    for path in folder.glob("*.xml*"):
        with xopen(path, "rb") as file:
            documents += ElementTree.parse(file).getroot()
    return [{field.tag: field.text for field in document} for document in documents]


def _export(*flags, read=_read_back, fields=()):
    def destination(request, folder):
        command = ["export", "--to", folder, *flags]
        return Destination(command, lambda: read(folder), lambda: shutil.rmtree(folder), fields)

    return destination


_XML_FIELDS = ("uuid", "warc_trec_id", "title", "body")
DESTINATIONS = [
    pytest.param(_opensearch, id="opensearch", marks=pytest.mark.node),
    pytest.param(_elasticsearch, id="elasticsearch", marks=pytest.mark.elasticsearch),
    pytest.param(_solr, id="solr", marks=pytest.mark.solr),
    pytest.param(_kafka, id="kafka", marks=pytest.mark.kafka),
    pytest.param(_postings, id="postings"),
    pytest.param(_export(), id="jsonl"),
    pytest.param(_export("--compression", "zstd"), id="jsonl.zst"),
    pytest.param(_export("--format", "parquet"), id="parquet"),
    pytest.param(_export("--format", "protobuf"), id="protobuf"),
    pytest.param(
        _export("--format", "xml", "--compression", "gzip", read=_xml, fields=_XML_FIELDS),
        id="xml.gz",
    ),
]
