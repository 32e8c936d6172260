"""An index or a collection, behind the same few calls."""

from typing import NamedTuple

from indexer.extract.address import split_address
from indexer.servers.elasticsearch.connection import Server
from indexer.servers.removal.api import listed_rules
from indexer.servers.removal.places import NamedCollection, NamedIndex
from indexer.servers.solr.server import SolrServer
from tests.migrating import contents
from tests.pages import page, prepared_sink, write_all
from tests.solr import prepared_solr_sink, stored_documents


def pages_at(*urls):
    dated = {"warc_date": "2024-05-06T07:08:09Z"}
    return [
        page(url[:99] + str(len(url)), url=url, **split_address(url)._asdict(), **dated)
        for url in urls
    ]


class Store(NamedTuple):
    flag: str
    url: str
    name: str

    @property
    def is_solr(self):
        return self.flag == "--solr"

    @property
    def flags(self):
        return self.flag, self.url, "--index", self.name

    @property
    def named(self):
        if self.is_solr:
            return NamedCollection(SolrServer.at(self.url), self.name)
        return NamedIndex(Server.at([self.url]), self.name)

    def sink(self, **options):
        prepared = prepared_solr_sink if self.is_solr else prepared_sink
        return prepared(self.url, self.name, **options)

    def load(self, *urls, **options):
        sink = self.sink(**options)
        tally = write_all(sink, pages_at(*urls))
        sink.finish(True)
        return tally

    def urls(self, part=""):
        if self.is_solr:
            documents = stored_documents(self.url, self.name)
        else:
            documents = [source for _, source in contents(self.url, self.name).values()]
        return sorted(url for one in documents if part in (url := one["warc_target_uri"]))

    def rules(self):
        return sorted(rule.value for rule, _ in listed_rules(self.named))
