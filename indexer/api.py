"""The Python API: index, export and read archives, and analyse their links."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

from indexer.cluster.progress import OnProgress
from indexer.common.errors import SetupError
from indexer.common.settings import OnePath, Paths, check_settings, names_in
from indexer.document.counts import Summary
from indexer.document.exports import is_export_file
from indexer.extract.language.model import find_language_model
from indexer.extract.options import PLAIN, ExtractionOptions
from indexer.extract.pages import Extraction
from indexer.extract.selection import Selection
from indexer.run.destinations import named_destination
from indexer.run.driver import run
from indexer.run.final_pass import final_pass_of
from indexer.run.options import NOT_IN_BATCHES, RunOptions
from indexer.run.planning.plan import Plan, find_side_files, make_plan
from indexer.run.reading.documents import Reading
from indexer.run.reading.in_process import all_documents
from indexer.run.replacing.safeguards import trial_refused
from indexer.sinks.destination import Destination
from indexer.sinks.files.destination import ExportDestination
from indexer.sinks.links import LinksDestination
from indexer.sources.inputs import find_shards
from indexer.sources.remote import Access

if TYPE_CHECKING:
    from indexer.passes.links.analysis import LinkSummary
    from indexer.postings.building.merge_pass import PostingsSummary
    from indexer.postings.text.analysis import Analysis

logger = logging.getLogger(__name__)

_DEFAULTS = RunOptions()


def index_archives(
    inputs: Paths,
    *,
    options: RunOptions = _DEFAULTS,
    on_progress: OnProgress | None = None,
    **destination: Any,
) -> Summary:
    """Load archives into `es`, `solr` or `kafka`, or else into the local node.

    The further keywords are `security` and the flags of `warcdex index`, such as `index`.
    """
    named = named_destination(**destination)
    return _fill(named, make_plan(inputs, options), options, on_progress)


def export_archives(
    inputs: Paths,
    to: OnePath,
    *,
    format: str = ExportDestination.format,
    compression: str | None = None,
    options: RunOptions = _DEFAULTS,
    on_progress: OnProgress | None = None,
) -> Summary:
    """Write the documents of archives to a folder, a file for each shard."""
    plan = make_plan(inputs, options)
    export = ExportDestination(to=to, format=format, compression=compression)
    for path in (Path(shard.path) for shard in plan.corpus if is_export_file(shard.path, format)):
        if path.parent.resolve() == export.folder.resolve():
            raise SetupError(f"The input {path} would lie among the output. Choose another `to`.")
    return _fill(export, plan, options, on_progress)


def link_archives(
    inputs: Paths,
    to: OnePath,
    *,
    level: Literal["page", "host"] = "page",
    options: RunOptions = _DEFAULTS,
    on_progress: OnProgress | None = None,
) -> "LinkSummary":
    """Write the page ranks and anchor texts of archives to `to`/pageranks and `to`/anchors."""
    if options.batch_num is not None:
        raise SetupError(NOT_IN_BATCHES)
    links = LinksDestination(to=to, level=level)
    return cast("LinkSummary", run(make_plan(inputs, options), links, options, on_progress))


def build_postings(
    inputs: Paths,
    to: OnePath,
    analysis: "Analysis",
    options: RunOptions,
    on_progress: OnProgress | None = None,
) -> "PostingsSummary":
    from indexer.postings.destination import PostingsDestination
    from indexer.postings.storage.folder import read_manifest

    plan, index = make_plan(inputs, options), PostingsDestination(to=to, analysis=analysis)
    if options.enrich:
        logger.warning("This index keeps no vectors, entities or extra. Drops still take effect.")
    if options.text_format != PLAIN:
        logger.warning("This index keeps only a page's opening, so `text_format` has no effect.")
        options = replace(options, text_format=PLAIN)
    earlier = read_manifest(index.folder)
    if earlier and options.limit is not None and not earlier["trial"]:
        raise trial_refused(index)
    if earlier and earlier["analysis"] != analysis.stored():
        logger.warning("The index has other stemming, stop words or text. It is built anew.")
    summary = cast("PostingsSummary", _fill(index, plan, options, on_progress))
    if summary.shards_done == len(plan.corpus):
        summary.replaced = summary.duplicates
    return summary


def _fill(
    destination: Destination, plan: Plan, options: RunOptions, on_progress: OnProgress | None
) -> Summary:
    if not options.links:
        return run(plan, destination, options, on_progress)
    destination.open(options)  # A wrong call is refused before the links take their time.
    run_dir = destination.run_dir(options.run_dir)
    links, inside = (
        LinksDestination(to=run_dir / "links"),
        replace(options, run_dir=run_dir, prune=False),
    )
    made = cast("LinkSummary", run(plan, links, inside, on_progress))
    if made.errors:
        final = final_pass_of(destination, options, run_dir)
        return (final.summary if final else Summary)(
            shards_left=len(plan.shards),
            seconds=made.seconds,
            run_dir=str(run_dir),
            errors=made.errors,
        )
    logger.info("%s", made.graph_line(links.level))
    anchors = [*names_in(options.anchortexts), str(links.folder / "anchors")]
    options = replace(
        options,
        pageranks=links.folder / "pageranks",
        anchortexts=anchors if made.pages_with_anchors else options.anchortexts,
    )
    return run(
        replace(plan, side_files=find_side_files(options)), destination, options, on_progress
    )


def read_documents(
    inputs: Paths,
    *,
    uuid_prefix: str = _DEFAULTS.uuid_prefix,
    language_model: str | None = None,
    text_format: str = _DEFAULTS.text_format,
) -> Iterator[dict[str, object]]:
    """Yield the documents of archives in this process. Damage and failures are logged."""
    check_settings(ExtractionOptions(text_format=text_format))
    shards = find_shards(names_in(inputs)).shards
    extraction = Extraction(uuid_prefix, find_language_model(language_model), text_format)
    for document in all_documents(shards, Reading(Access(), Selection(), extraction)):
        yield document.fields()
