"""The pipeline that a run's options ask for."""

import logging
import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from indexer.common.errors import InputError, SetupError
from indexer.common.settings import absolute, names_in
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.document.vectors import VectorSpace
from indexer.enrich.cache import prepare_cache
from indexer.enrich.functions import anchored
from indexer.enrich.options import EnrichOptions
from indexer.enrich.pipeline import Pipeline, Step
from indexer.enrich.registry import is_service, open_enricher
from indexer.sources.inputs import open_archive, source_of
from indexer.sources.remote import Access
from indexer.sources.tables.table import is_named_like_table

logger = logging.getLogger(__name__)

_ENRICHER_OF = {
    "embedding_model": "embedding",
    "max_passages": "embedding",
    "entity_model": "entities",
}


def make_pipeline(options: EnrichOptions) -> Pipeline:
    typed = [options.enrich] if callable(options.enrich) else options.enrich
    if any(map(callable, typed)):
        raise SetupError('Workers import an enricher by its name. Give "module:function".')
    names = list(dict.fromkeys(names_in(options.enrich)))
    for name, enricher in _ENRICHER_OF.items():
        if getattr(options, name) not in (None, "") and enricher not in names:
            logger.warning("`%s` has no effect without `enrich=%s`.", name, enricher)
    if not names:
        return Pipeline()
    cache = Path(absolute(options.enrich_cache)) if options.enrich_cache else None
    placement = options.new_placement()
    steps = [
        Step(open_enricher(name, options, placement), cache, not is_service(name)) for name in names
    ]
    if cache:
        prepare_cache(cache)
        for name, version, *_ in (step.enricher.description for step in steps):
            if not version:
                logger.warning("%s states no version, so its results are not cached.", name)
    return Pipeline(tuple(steps))


def kept_enrichment(options: EnrichOptions) -> dict[str, Any]:
    """What `retry` needs to make the same pipeline, in any working directory."""
    if not options.enrich:
        return {}
    models = {name: getattr(options, name) for name in ("embedding_model", "entity_model")}
    return {
        "enrich": list(map(anchored, names_in(options.enrich))),
        **{name: absolute(m) if os.path.isdir(m) else m for name, m in models.items() if m},  # noqa: PTH112
        **_kept_consul(options),
    }


def _kept_consul(options: EnrichOptions) -> dict[str, str]:
    """As it is used, so that a retry has TLS whatever its environment says."""
    is_used = any(name.lower().startswith("consul://") for name in names_in(options.enrich))
    if not (options.consul and is_used):
        return {}
    from indexer.enrich.remote.consul import find_agent

    return {"consul": str(find_agent(options.consul))}


def vectors_in(corpus: list[Shard], access: Access) -> VectorSpace | None:
    """Of the first document of an export or a topic, which an earlier run may have enriched."""
    # The oldest records of a source that grows may be gone.
    latest_first = any(source_of(shard.path).grows for shard in corpus)
    for shard in islice(filter(_may_hold_documents, corpus[:: -1 if latest_first else 1]), 1):
        unsurveyed = shard.whole if shard.is_surveyed else shard
        with suppress(InputError), open_archive(unsurveyed, access) as archive:
            if "text" in (archive.table_columns() or ()):  # Its first record takes a whole reading.
                return None
            for record in archive.records(Tally(), None):
                document = record.capture and record.capture.document
                return document.vector_space if document else None
    return None


def _may_hold_documents(shard: Shard) -> bool:
    return source_of(shard.path).gives_documents or is_named_like_table(shard.source_file)
