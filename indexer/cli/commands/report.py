"""`warcdex report`: say what an index holds."""

from dataclasses import asdict
from typing import Annotated

import typer

from indexer.cli.options.server_options import (
    EsOption,
    IndexOption,
    SolrOption,
    with_security_flags,
)
from indexer.cli.output.console import show_json
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.destination import DEFAULT_INDEX

TopOption = Annotated[
    int,
    typer.Option(metavar="N", min=1, help="Rows in each table. All years are shown."),
]


@with_security_flags
def report(
    security: Security,
    es: EsOption = None,
    solr: SolrOption = None,
    index: IndexOption = DEFAULT_INDEX,
    top: TopOption = 20,
    json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Count an index by year, domain, language, type and collection."""
    from indexer.cli.output.report import show_report
    from indexer.search.api import open_searcher

    with open_searcher(es or (), solr, index, security, None) as searcher:
        found = searcher.report(top)
    if json:
        show_json({"index": index, **asdict(found)})
    else:
        show_report(index, found)
