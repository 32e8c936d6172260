"""`warcdex index`"""

from collections.abc import Callable
from typing import Any

from indexer.cli.options.run_flags import AsJson, Inputs, with_run_flags
from indexer.cli.options.server_options import with_destination_flags, with_security_flags
from indexer.cli.options.values import own_command
from indexer.run.destinations import named_destination
from indexer.run.options import RunOptions
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.destination import DEFAULT_INDEX
from indexer.sinks.elasticsearch.destination import IndexDestination
from indexer.sinks.kafka.destination import TopicDestination
from indexer.sinks.solr.destination import SolrDestination


@with_security_flags
@with_run_flags
@with_destination_flags
def index(
    options: RunOptions,
    security: Security,
    destination: dict[str, Any],
    inputs: Inputs,
    as_json: AsJson = False,
) -> None:
    """Load archives into a search index, or a Kafka topic.

    If you name no server, warcdex starts one on this machine, and downloads it (400 MB) the first
    time. If a run stops, the same command resumes it.
    """
    from indexer import index_archives
    from indexer.cli.output.progress import progress_display
    from indexer.cli.output.summary import show_summary

    settings = destination | {"security": security}
    named = named_destination(**settings)
    with progress_display() as show:
        summary = index_archives(inputs, options=options, on_progress=show, **settings)
    next_step = _NEXT_STEPS.get(named.kind, lambda _: "")
    show_summary(summary, as_json, named.verb, next_step(named))


def _after_kafka(topic: TopicDestination) -> str:
    words = ["index", f"kafka://{topic.brokers}/{topic.topic}"]
    return f"Index the pages from there with:\n  {own_command(words)}"


def _after_solr(collection: SolrDestination) -> str:
    words = ["search", "your words", "--solr", collection.server.url, "--index", collection.index]
    return f"Search the pages with:\n  {own_command(words)}"


def _after_elasticsearch(filled: IndexDestination) -> str:
    from indexer.servers.elasticsearch.addresses import parse_addresses

    security, search = filled.security, ["search", "your words"]
    account = parse_addresses(filled.es, "http")[1] if filled.es else None
    user, typed_password = account or (security.user, security.password)
    flags = {
        "--es": filled.es and filled.urls[0],
        "--es-cloud-id": security.cloud_id,
        "--es-user": user,
        "--es-aws-region": security.aws_region,
        "--es-ca-file": security.ca_file,
        "--es-ca-fingerprint": security.ca_fingerprint,
        "--index": filled.index != DEFAULT_INDEX and filled.index,
    }
    search += [word for flag, value in flags.items() if value for word in (flag, str(value))]
    secret = "API_KEY" if security.api_key else "PASSWORD" if typed_password else None
    start = f"Set WARCDEX_ES_{secret}, and search" if secret else "Search"
    return f"{start} the pages with:\n  {own_command(search)}"


# What to do next, by the kind of destination. A kind needs none.
_NEXT_STEPS: dict[str, Callable[[Any], str]] = {
    IndexDestination.kind: _after_elasticsearch,
    SolrDestination.kind: _after_solr,
    TopicDestination.kind: _after_kafka,
}
