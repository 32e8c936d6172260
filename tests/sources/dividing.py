"""Compares what the parts of a file give with what the whole gives."""

from itertools import chain

from indexer.document.tally import Tally
from indexer.extract.pages import Extraction
from indexer.extract.selection import Selection
from indexer.run.reading.documents import Reading, documents_of
from indexer.sources.inputs import find_shards, open_archive
from indexer.sources.remote import Access
from indexer.sources.splitting import split

UNCACHED = Access()


def records(archive, shard, access, tally):
    return archive.records(tally, None)


def documents(archive, shard, access, tally):
    reading = Reading(access, Selection(), Extraction("warcdex", None))
    found = documents_of(archive.records(tally, None), shard, reading, tally)
    return (document.fields() for document in found)


def read_shards(shards, read=records, access=UNCACHED):
    tally, found = Tally(), []
    for shard in shards:
        with open_archive(shard, access) as archive:
            found.append(list(read(archive, shard, access, tally)))
    return found, tally


def _place(found):
    return found["uuid"] if isinstance(found, dict) else found.origin


def filled_parts(path, read=records, access=UNCACHED, beside=(), note=None):
    """The number of parts that give anything, once they have proved equal to the whole."""
    shards = find_shards([str(path), *map(str, beside)]).shards
    (whole,) = [shard for shard in shards if shard.path == str(path)]
    (expected,), expected_tally = read_shards([whole], read)
    parts, tally = read_shards(split(whole, access), read, access)
    found = sorted(chain(*parts), key=_place)
    assert found == sorted(expected, key=_place), note
    tally.damage.sort()
    expected_tally.damage.sort()
    assert tally == expected_tally, note
    return sum(map(bool, parts))
