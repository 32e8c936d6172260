"""Small crawls, and their side files as the join reads them."""

import json
import mmap
from collections import defaultdict
from itertools import count

from indexer.cluster.sandbox.beacon import BEACON_BYTES, Beacon
from indexer.document.tally import Tally
from indexer.extract.selection import Selection
from indexer.passes.links.collecting import collect_links
from indexer.passes.links.graph import analyse
from indexer.run.options import RunOptions
from indexer.run.planning.plan import find_side_files
from indexer.signals.kinds import Kind
from indexer.signals.side_files import read_rows
from indexer.sources.inputs import find_shards, open_archive
from indexer.sources.remote import Access
from tests.archives import record, response

_NUMBERS = count()


def page(url, markup="", **more):
    body = f"<html><title>A page</title>{markup}".encode()
    return record(response(body), url=url, name=next(_NUMBERS), **more)


def redirect(url, location):
    block = response(b"", status="301 Moved", Location=location)
    return record(block, url=url, name=next(_NUMBERS))


def wet(url):
    details = {"kind": "conversion", "Content_Type": "text/plain"}
    return record(b"The text of a page", url=url, name=next(_NUMBERS), **details)


def wat(url, links=(), status="200", headers=None, head=None, kind="response"):
    described = {"Response-Message": {"Status": status}, "Headers": headers or {}}
    if headers is None:
        described["HTML-Metadata"] = {"Head": head or {}, "Links": list(links)}
    envelope = {
        "WARC-Header-Metadata": {
            "WARC-Type": kind,
            "WARC-Target-URI": url,
            "WARC-Date": "2020-01-02T03:04:05Z",
        },
        "Payload-Metadata": {"HTTP-Response-Metadata": described},
    }
    details = {"kind": "metadata", "Content_Type": "application/json"}
    block = json.dumps({"Envelope": envelope}).encode()
    return record(block, url=url, name=next(_NUMBERS), **details)


def wat_link(url, **more):
    return {"path": "A@/href", "url": url, **more}


def beacon():
    return Beacon(mmap.mmap(-1, BEACON_BYTES), {})


class InlinePool:
    """Runs the real tasks in this process, last first."""

    def map(self, stage, items):
        return ((item, stage.task(None, item, beacon())) for item in reversed(items))


class FileTally(Tally):
    file = None


def collect(folder, shards):
    """Writes each list of records as an archive, and returns their tallies."""
    (folder / "crawl").mkdir(parents=True)
    for number, records in enumerate(shards):
        (folder / "crawl" / f"{number}.warc").write_bytes(b"".join(records))
    collected = []
    for shard in find_shards([str(folder / "crawl")]).shards:
        with open_archive(shard, Access()) as archive:
            tally = FileTally()
            tally.file = collect_links(archive, folder / shard.key, Selection(), tally, beacon())
        collected.append(tally)
    return collected


def analysed(folder, *shards, level="page"):
    files = [tally.file for tally in collect(folder, shards)]
    (folder / "out").mkdir()
    figures = analyse(InlinePool(), files, level, folder / "work", folder / "out")
    return figures, *side_files_in(folder / "out")


def side_files_in(folder):
    ranks, anchors = {}, defaultdict(list)
    options = RunOptions(pageranks=folder / "pageranks", anchortexts=folder / "anchors")
    for side_file in find_side_files(options):
        for name, value, _ in read_rows(side_file):
            if side_file.kind is Kind.ANCHORS:
                anchors[name].append(value)
            else:
                assert name not in ranks, "The join would add these up"
                ranks[name] = value
    return ranks, dict(anchors)
