"""`warcdex captures`: list the captures of an address."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from indexer.cli.options.run_flags import AsJson
from indexer.cli.options.server_options import (
    EsOption,
    IndexOption,
    SolrOption,
    with_security_flags,
)
from indexer.cli.output.console import printable, show_json
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.destination import DEFAULT_INDEX

if TYPE_CHECKING:
    from indexer.search.holdings.api import Captured

_CHANGES = {None: "first", True: "changed", False: "same"}


@with_security_flags
def captures(
    security: Security,
    url: Annotated[str, typer.Argument(metavar="URL", help="Its scheme and www are optional.")],
    es: EsOption = None,
    solr: SolrOption = None,
    index: IndexOption = DEFAULT_INDEX,
    as_json: AsJson = False,
) -> None:
    """List the captures of an address, oldest first."""
    from indexer.search.holdings.api import open_holdings

    with open_holdings(es or (), solr, index, security) as holdings:
        found = holdings.captures(url)
    changes = [
        one.content_hash != found[place - 1].content_hash if place else None
        for place, one in enumerate(found)
    ]
    if as_json:
        pairs = zip(found, changes, strict=True)
        show_json({"captures": [asdict(one) | {"text_changed": change} for one, change in pairs]})
    elif found:
        _show_table(found, changes)
    else:
        print(printable(f"'{index}' holds no capture of {url}. The whole address must match."))


def _show_table(found: "Sequence[Captured]", changes: Sequence[bool | None]) -> None:
    columns = {
        "Date": [one.warc_date for one in found],
        "UUID": [one.uuid for one in found],
        "Text": [_CHANGES[change] for change in changes],
        "Type": [one.content_type for one in found],
        "Record": ["revisit" if one.revisit_of else "" for one in found],
        "Collection": [one.collection for one in found],
        "Address": [one.url for one in found] if len({one.url for one in found}) > 1 else [],
    }
    cells = [
        [printable(" ".join(cell.split())) for cell in (title, *values)]
        for title, values in columns.items()
        if any(values)
    ]
    widths = [max(map(len, column)) for column in cells]
    for row in zip(*cells, strict=True):
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    count = "1 capture" if len(found) == 1 else f"{len(found):,} captures"
    print(printable(f"{count} of {found[-1].url}"))
