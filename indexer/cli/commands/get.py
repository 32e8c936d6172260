"""`warcdex get`: give one document, its payload or its record."""

import json
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from indexer.cli.options.flag_groups import with_settings
from indexer.cli.options.run_flags import with_flags
from indexer.cli.options.server_options import (
    EsOption,
    IndexOption,
    SolrOption,
    with_security_flags,
)
from indexer.cli.output.console import show_notice
from indexer.cli.output.contents import write_content
from indexer.common.errors import InputError, SetupError
from indexer.common.settings import OnePath, setting
from indexer.common.storage import user_path
from indexer.run.options import RunOptions
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.destination import DEFAULT_INDEX
from indexer.sources.options import TableOptions

if TYPE_CHECKING:
    from indexer.document.document import Document
    from indexer.search.holdings.api import Holdings
    from indexer.search.holdings.places import Places

Reference = Annotated[
    str,
    typer.Argument(metavar="ID-OR-URL", help="A UUID, a TREC id, a WARC record id or an address."),
]
ArchivesOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PLACE",
        help="Where archives that have moved are: a folder, a URL, or OLD=NEW. Repeatable.",
    ),
]


@dataclass(frozen=True)
class Wanted:
    at: str | None = setting(
        None, "DATE", "Of an address, the capture nearest to this time.", usual="the newest"
    )
    format: str = setting(
        "text",
        "",
        "The text, the document's fields, the payload, or the record.",
        choices=("text", "json", "raw", "warc"),
    )
    output: OnePath | None = setting(None, "FILE", "Write to this file.")


@with_security_flags
@with_flags(TableOptions, "kafka_config")
@with_settings("wanted", Wanted)
def get(
    wanted: Wanted,
    options: RunOptions,
    security: Security,
    reference: Reference,
    es: EsOption = None,
    solr: SolrOption = None,
    index: IndexOption = DEFAULT_INDEX,
    archives: ArchivesOption = None,
) -> None:
    """Give one document: its text, fields, payload or WARC record.

    The payload and the record are read from the archive that the document came from.
    """
    from indexer.search.holdings.api import open_holdings
    from indexer.search.holdings.moments import Period

    period = None if wanted.at is None else Period.typed(wanted.at)
    places = _places(archives or [], options) if wanted.format in ("raw", "warc") else None
    with open_holdings(es or (), solr, index, security) as holdings:
        if not (document := holdings.find(reference, wanted.at)):
            raise InputError(
                f"'{index}' has no document with the id or address {reference}. "
                "`warcdex search` finds pages by their words."
            )
        date = document.warc_date or document.date
        if period and period.distance(date):
            show_notice(f"This capture is of {date or 'no known date'}, not of {wanted.at}.")
        if places:
            content = _from_archive(holdings, document, places, wanted)
        else:
            text = json.dumps(document.flat()) if wanted.format == "json" else _as_text(document)
            content = f"{text}\n".encode(errors="replace")
    write_content(content, wanted.output, is_text=not places)


def _places(archives: list[str], options: RunOptions) -> "Places":
    from indexer.run.planning.plan import access_for
    from indexer.run.planning.tables import columns_of
    from indexer.search.holdings.places import Places

    places = Places(None, tuple(archives), access_for(options), columns_of(options))
    places.check()
    return places


def _as_text(document: "Document") -> str:
    date = f"Captured {document.warc_date}" if document.warc_date else document.date
    head = "\n".join(filter(None, (document.title, document.url, date)))
    return "\n\n".join(filter(None, (head, document.body or document.full_body)))


def _from_archive(
    holdings: "Holdings", document: "Document", places: "Places", wanted: Wanted
) -> bytes:
    from indexer.search.holdings.payloads import read_payload
    from indexer.search.holdings.records import read_record

    payload = read_payload(holdings, document, places)
    _spare_archive(payload.record.origin.file, wanted.output)
    if payload.document.truncated:
        show_notice("Warning: A part of this page may be missing. Its document is truncated.")
    if wanted.format == "raw":
        return payload.body

    from indexer.search.holdings.warc import as_warc

    revisit = (read_record(document, places), document) if document.revisit_of else None
    if revisit:
        _spare_archive(revisit[0].origin.file, wanted.output)
    return as_warc(payload, revisit, gzip=str(wanted.output).lower().endswith(".gz"))


def _spare_archive(name: str, output: OnePath | None) -> None:
    if output and os.path.realpath(user_path(output)) in map(
        os.path.realpath, (name, name.partition("!")[0])
    ):
        raise SetupError("--output would overwrite the archive itself. Choose another file.")
