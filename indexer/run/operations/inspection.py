"""What archives hold, and what a run would make of them. It needs no cluster and stores nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from indexer.common.errors import InputError
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.extract.language.model import find_language_model
from indexer.extract.pages import Extraction
from indexer.run.options import RunOptions
from indexer.run.planning.plan import Plan, access_for
from indexer.run.reading.documents import Reading, documents_of
from indexer.sources.captures import response_of
from indexer.sources.inputs import open_archive
from indexer.sources.media import declared_type
from indexer.sources.record import Record
from indexer.sources.warc.http import HeadTooLarge


@dataclass
class Inspection:
    file: str
    format: str = ""
    types: Counter[str] = field(default_factory=Counter)
    statuses: Counter[str] = field(default_factory=Counter)
    media_types: Counter[str] = field(default_factory=Counter)
    tally: Tally = field(default_factory=Tally)
    error: str = ""


def inspect_shards(plan: Plan, options: RunOptions) -> Iterator[Inspection]:
    model = find_language_model(options.language_model) if plan.selection.languages else None
    reading = Reading(access_for(options), plan.selection, Extraction(options.uuid_prefix, model))
    return (_inspect(shard, reading) for shard in plan.shards)


def _inspect(shard: Shard, reading: Reading) -> Inspection:
    found = Inspection(shard.source_file)
    try:
        with open_archive(shard, reading.access) as archive:
            found.format = archive.description
            records = _counted(archive.records(found.tally, None), found)
            for _ in documents_of(records, shard, reading, found.tally):
                found.tally.indexed += 1
    except InputError as error:
        found.error = str(error)
    return found


def _counted(records: Iterable[Record], found: Inspection) -> Iterator[Record]:
    for record in records:
        found.types[record.type or "other"] += 1
        if record.type in ("response", "resource", "conversion"):
            with suppress(HeadTooLarge):
                response = response_of(record)
                content_type = response.headers.get("content-type", "")
                found.media_types[declared_type(content_type) or "none"] += 1
                # Otherwise there was no status line.
                if len(response.body) < len(record.block):
                    found.statuses[str(response.status)] += 1
        yield record
