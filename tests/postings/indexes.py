"""Indexes of made-up documents, built without a cluster."""

from contextlib import contextmanager
from itertools import count

from indexer.document.capture import Origin
from indexer.document.document import Document, webis_uuid
from indexer.document.tally import Tally
from indexer.passes.tasks import OwnProcess
from indexer.postings.building.sink import PostingsSink
from indexer.postings.querying.searching import Searcher
from indexer.postings.storage.folder import publish_index
from indexer.postings.storage.index import Index
from indexer.postings.text.analysis import Analysis
from indexer.postings.text.stop_words import stop_words_from
from indexer.search.request import SearchRequest

USUAL = Analysis("auto", stop_words_from(None))
_OFFSETS = count(0, 100)


class RefusingSink(PostingsSink):
    @contextmanager
    def open(self, name, tally):
        with super().open(name, tally) as write:
            yield lambda d: tally.fail(d.origin, d.id, "Refused") if d.id == "doc-1" else write(d)


def document(name, body, lang="en", **more):
    origin = Origin("crawl.warc", next(_OFFSETS))
    uuid, url = webis_uuid("test", name), f"http://example.org/{name}"
    return Document(id=name, uuid=uuid, url=url, origin=origin, lang=lang, body=body, **more)


def write_runs(folder, *shards, analysis=USUAL):
    sink = PostingsSink(folder, analysis)
    sink.prepare()
    names = [f"shard-{number}" for number in range(len(shards))]
    for name, documents in zip(names, shards, strict=True):
        with sink.open(name, tally := Tally()) as write:
            for each in documents:
                write(each)
        assert tally.indexed == len(documents)
    return [path for path in map(sink.path_of, names) if path.exists()]


def build(folder, *shards, analysis=USUAL):
    publish_index(folder, write_runs(folder, *shards, analysis=analysis), analysis, OwnProcess())
    return Index(folder)


def ids(index, query, ranker="bm25", all_words=False, **options):
    searcher = Searcher(index, ranker, all_words)
    return [hit.id for hit in searcher.search(SearchRequest(query, size=1000, **options)).hits]
