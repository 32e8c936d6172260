"""From what users write after `enrich` to an enricher."""

from indexer.common.extras import require_extra
from indexer.enrich.enricher import Enricher
from indexer.enrich.functions import open_function
from indexer.enrich.options import EnrichOptions
from indexer.enrich.placement import Placement


def is_service(name: str) -> bool:
    return "://" in name


def open_enricher(
    name: str, options: EnrichOptions, placement: Placement | None = None
) -> Enricher:
    """Fetches its model or asks its service, so that a wrong name shows before a run starts."""
    if is_service(name):
        require_extra("grpc", "An enricher over gRPC")
        from indexer.enrich.remote.client import open_service

        return open_service(name, options)
    placement = placement or options.new_placement()
    if name == "embedding":
        require_extra("models", "`enrich=embedding`")
        from indexer.enrich.models.embedding import open_embedding

        return open_embedding(options.embedding_model, options.max_passages, placement)
    if name == "entities":
        require_extra("models", "`enrich=entities`")
        from indexer.enrich.models.entities import open_entities

        return open_entities(options.entity_model, placement)
    return open_function(name)
