"""`warcdex index`"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from indexer.cli.commands.links import LinksFlag, with_own_links
from indexer.cli.options.run_flags import AsJson, Inputs, with_run_flags
from indexer.cli.options.server_options import (
    DEFAULT_INDEX,
    EsOption,
    IdFromOption,
    IndexOption,
    KafkaOption,
    SolrOption,
    TopicOption,
    with_security_flags,
)
from indexer.cli.options.values import byte_size, duration, own_command
from indexer.run.options import RunOptions
from indexer.servers.elasticsearch.security import Security

if TYPE_CHECKING:
    from indexer.run.targets import KafkaTarget, SolrTarget


def _retries(subject: str) -> Any:
    return typer.Option(min=-1, metavar="N", help=f"Retries in a row for {subject}; -1 for no end.")


def _time(meaning: str) -> Any:
    return typer.Option(parser=duration, metavar="TIME", help=f"{meaning}, as in 30s.")


@with_security_flags
@with_run_flags
def index(
    options: RunOptions,
    security: Security,
    inputs: Inputs,
    es: EsOption = None,
    index: IndexOption = DEFAULT_INDEX,
    solr: SolrOption = None,
    kafka: KafkaOption = None,
    topic: TopicOption = None,
    links: LinksFlag = False,
    id_from: IdFromOption = "record",
    index_shards: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Index shards, or partitions of a topic.")
    ] = None,
    bulk_docs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The most documents in one request.")
    ] = None,
    bulk_bytes: Annotated[
        int | None,
        typer.Option(
            parser=byte_size, metavar="SIZE", help="The most in one request. [default: 4mb]"
        ),
    ] = None,
    bulk_retries: Annotated[int | None, _retries("refused documents")] = None,
    bulk_retry_wait: Annotated[float | None, _time("The pause before each such retry")] = None,
    es_timeout: Annotated[float | None, _time("How long to wait for an answer")] = None,
    es_retries: Annotated[int | None, _retries("an unanswered request")] = None,
    as_json: AsJson = False,
) -> None:
    """Load archives into a search index, or a Kafka topic."""
    from indexer import index_archives
    from indexer.cli.output.progress import progress_display
    from indexer.cli.output.summary import show_summary
    from indexer.run.api import other_target
    from indexer.run.targets import IndexTarget

    other = other_target(es or (), solr, kafka or (), index, topic)
    if links:
        run_dir = (other or IndexTarget.named(es or (), index, security)).run_dir()
        options = with_own_links(inputs, options, run_dir, as_json)
    with progress_display() as show:
        summary = index_archives(
            inputs,
            es=es or (),
            security=security,
            index=index,
            solr=solr,
            kafka=kafka or (),
            topic=topic,
            id_from=id_from,
            index_shards=index_shards,
            bulk_docs=bulk_docs,
            bulk_bytes=bulk_bytes,
            bulk_retries=bulk_retries,
            bulk_retry_wait=bulk_retry_wait,
            es_timeout=es_timeout,
            es_retries=es_retries,
            options=options,
            on_progress=show,
        )
    hint = _other_hint(other) if other else _search_hint(es or [], security, index)
    show_summary(summary, as_json, "sent" if kafka else "indexed", hint)


def _other_hint(target: "SolrTarget | KafkaTarget") -> str:
    from indexer.run.targets import KafkaTarget

    if isinstance(target, KafkaTarget):
        words = ["index", f"kafka://{target.brokers}/{target.topic}"]
        return f"Index the pages from there with:\n  {own_command(words)}"
    words = ["search", "your words", "--solr", target.solr, "--index", target.collection]
    return f"Search the pages with:\n  {own_command(words)}"


def _search_hint(es: list[str], security: Security, index: str) -> str:
    from indexer.servers.elasticsearch.addresses import parse_addresses

    search = ["search", "your words"]
    user, typed_password = security.user, security.password
    if es:
        trusting = security.with_environment()
        scheme = "https" if trusting.ca_file or trusting.ca_fingerprint else "http"
        urls, account = parse_addresses(es, scheme)
        search += ["--es", urls[0]]
        if account:
            user, typed_password = account
    flags = {
        "--es-cloud-id": security.cloud_id,
        "--es-user": user,
        "--es-ca-file": security.ca_file,
        "--es-ca-fingerprint": security.ca_fingerprint,
        "--index": index != DEFAULT_INDEX and index,
    }
    search += [word for flag, value in flags.items() if value for word in (flag, str(value))]
    secret = "API_KEY" if security.api_key else "PASSWORD" if typed_password else None
    start = f"Set WARCDEX_ES_{secret}, and search" if secret else "Search"
    return f"{start} the pages with:\n  {own_command(search)}"
