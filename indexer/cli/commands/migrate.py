"""`warcdex migrate`"""

from dataclasses import asdict
from typing import Annotated

import typer

from indexer.cli.options.run_flags import AsJson
from indexer.cli.options.server_options import EsOption, with_security_flags
from indexer.cli.output.console import printable, show_json
from indexer.common.errors import SetupError
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.destination import DEFAULT_INDEX

_OUTCOMES = {
    "migrated": "Migrated '{index}' to format {format_version}, with its {documents:,} documents. "
    "The name now stands for '{stored_as}'.",
    "current": "The index '{index}' has the current format, {format_version}. Nothing was done.",
    "abandoned": "Deleted the unfinished copy. The index '{index}' is as it was.",
    "not begun": "No migration of '{index}' was under way.",
}


@with_security_flags
def migrate(
    security: Security,
    es: EsOption = None,
    index: Annotated[
        str, typer.Option(metavar="NAME", help="The index, or an alias.")
    ] = DEFAULT_INDEX,
    parallel: Annotated[
        int, typer.Option(min=1, metavar="N", help="Requests that the server works on at once.")
    ] = 4,
    abandon: Annotated[
        bool,
        typer.Option("--abandon", help="Give up an unfinished migration, and delete its copy."),
    ] = False,
    solr: Annotated[str | None, typer.Option(hidden=True)] = None,
    as_json: AsJson = False,
) -> None:
    """Bring an index of an earlier release up to date. It needs no archives. Not for Solr."""
    from indexer.cli.output.progress import progress_display
    from indexer.servers.elasticsearch.migration.api import migrate_index

    if solr:
        raise SetupError(
            "A Solr collection cannot be migrated, and stays usable as it is. For the current "
            "analyzers, load its inputs into a new collection: see docs/guides/migrating.md."
        )
    with progress_display() as show:
        migration = migrate_index(
            index,
            es=es or (),
            security=security,
            parallel=parallel,
            abandon=abandon,
            on_progress=show,
        )
    if as_json:
        show_json(asdict(migration))
    else:
        print(printable(_OUTCOMES[migration.outcome].format(**asdict(migration))))
