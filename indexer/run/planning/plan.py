"""What a run has to do. Making the plan finds a wrong call before anything is started."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from indexer.cluster.client import check_cluster_options
from indexer.common.errors import InputError, SetupError
from indexer.common.extras import require_extra
from indexer.common.settings import Paths, names_in
from indexer.common.storage import user_path
from indexer.document.shard import Shard
from indexer.extract.selection import Selection, parse_selection
from indexer.run.options import NOT_IN_BATCHES, RunOptions
from indexer.run.planning.batches import batch_of
from indexer.run.planning.tables import check_tables, with_columns
from indexer.signals.kinds import Kind, SideFile
from indexer.signals.side_files import read_rows
from indexer.sinks.destination import Destination
from indexer.sinks.sink import FileSink
from indexer.sources.discovery import find_files
from indexer.sources.inputs import find_shards, source_of
from indexer.sources.remote import Access, is_url
from indexer.sources.source import Follower, Run
from indexer.sources.splitting import split

# What Hadoop, file managers and publishers leave beside data.
_NOT_DATA = re.compile(r"[._].*|readme.*|licen[cs]e.*|.*\.(?:crc|md5|sha\d*)|\w*sums.*", re.I)
_CHECKED_SIDE_FILES = 10


@dataclass(frozen=True)
class Plan:
    shards: list[Shard]
    """Of this batch."""
    corpus: list[Shard]
    """The shards of all batches."""
    selection: Selection
    side_files: tuple[SideFile, ...]
    passed_over: Sequence[str] = ()
    grows: bool = False
    """Whether a source has more each time, and perhaps no shard yet."""

    @property
    def scope(self) -> str:
        return "the inputs" if len(self.shards) == len(self.corpus) else "this batch"


def make_plan(inputs: Paths, options: RunOptions, whole_files: bool = False) -> Plan:
    if options.links and options.batch_num is not None:
        raise SetupError(NOT_IN_BATCHES)
    if options.links and options.pageranks:
        raise SetupError("`links` makes page ranks of its own. Leave it out, or `pageranks`.")
    check_cluster_options(options)
    side_files = find_side_files(options)
    for name in ("uuid_prefix", "collection"):
        if not getattr(options, name).isprintable():
            raise SetupError(f"`{name}` {getattr(options, name)!r} is not printable text.")
    selection = parse_selection(options)
    corpus, passed_over = find_shards(names_in(inputs), options.base_url, access_for(options))
    if not corpus:
        raise InputError(
            f"The inputs hold no web archive, and so no page (other files: {len(passed_over)}). "
            "Name archive files or a folder that holds some; a table must be named itself."
        )
    growing = [shard for shard in corpus if source_of(shard.path).grows]
    if options.groups_duplicates and growing:
        raise SetupError(
            f"Near copies are found among all pages, and {growing[0].source_file} keeps growing. "
            "Export it to files first, and give those as the input."
        )
    corpus = with_columns(corpus, options)
    if not whole_files:
        check_tables(corpus, access_for(options))
        # A trial must not wait for a whole reading. Batches must all count the same shards.
        access, surveys = access_for(options), options.limit is None or bool(options.batch_num)
        corpus = [shard for file in corpus for shard in split(file, access, surveys)]
    shards = batch_of(corpus, options.partitions, options.batches, options.batch_num)
    return Plan(shards, corpus, selection, side_files, passed_over)


def followed(
    plan: Plan, destination: Destination, files: FileSink | None, options: RunOptions, run_dir: Path
) -> tuple[Plan, list[Follower]]:
    """The plan with the shards that its sources make of the listed ones for this run."""
    outputs = (lambda: list(files.outputs_by_shard())) if files else list
    run = Run(str(destination), run_dir, access_for(options), outputs)
    listed = [(s, list(own)) for s, own in groupby(plan.corpus, lambda s: source_of(s.path))]
    followers = [source.follow(shards, run) for source, shards in listed]
    corpus = shards = [shard for follower in followers for shard in follower.shards]
    if options.batch_num:
        shards = batch_of(corpus, options.partitions, options.batches, options.batch_num)
    grows = any(source.grows for source, _ in listed)
    return replace(plan, shards=shards, corpus=corpus, grows=grows), followers


def access_for(options: RunOptions) -> Access:
    cache = user_path(options.cache_dir).absolute() if options.cache_dir else None
    if not options.kafka_config:
        return Access(cache)
    require_extra("kafka", "`kafka_config`")
    from indexer.servers.kafka.properties import read_properties

    return Access(cache, kafka=read_properties(options.kafka_config))


def find_side_files(options: RunOptions) -> tuple[SideFile, ...]:
    return tuple(side for kind in Kind for side in _side_files(kind, getattr(options, kind)))


def _side_files(kind: Kind, paths: Paths) -> list[SideFile]:
    names = names_in(paths)
    if any(map(is_url, names)):
        raise SetupError(f"`{kind}` takes local files. Download them first.")
    side_files = [
        SideFile(kind, file)
        for file, named in find_files(names)
        if named or not _NOT_DATA.fullmatch(file.path.rpartition("/")[2])
    ]
    if names and not side_files:
        raise SetupError(f"`{kind}` {' '.join(names)} holds no data file. Check the path.")
    for side_file in side_files[:_CHECKED_SIDE_FILES]:
        next(read_rows(side_file), None)
    return side_files
