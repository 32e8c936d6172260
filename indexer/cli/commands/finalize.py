"""`warcdex finalize`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from indexer.cli.options.run_flags import AsJson, RunFolder
from indexer.cli.options.server_options import EsOption, with_security_flags
from indexer.cli.output.console import printable, show_json
from indexer.run.destinations import named_destination
from indexer.servers.elasticsearch.security import Security


@with_security_flags
def finalize(
    security: Security,
    folder: RunFolder = None,
    es: EsOption = None,
    index: Annotated[
        str | None, typer.Option(metavar="NAME", help="The index. [default: the run's]")
    ] = None,
    run_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The same as RUN_DIR.")
    ] = None,
    replicas: Annotated[
        int | None,
        typer.Option(
            min=0,
            metavar="N",
            help="Replicas of each index shard. [default: a template's, or 1 with a second node]",
        ),
    ] = None,
    force_merge: Annotated[
        bool, typer.Option("--force-merge", help="Merge each index shard into one segment.")
    ] = False,
    alias: Annotated[
        str | None, typer.Option(metavar="NAME", help="Switch this alias to the index.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Go on without checking that the index is whole.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check that an index is whole, and make it ready to serve. Not for Solr or Kafka."""
    from indexer.run.operations.finalization import checked_finalizer
    from indexer.run.state.history import History

    given: dict[str, Any] = {name: v for name, v in {"es": es, "index": index}.items() if v}
    named = named_destination(**given, security=security)
    history = None
    if place := folder or run_dir:
        history = History(Path(place), **given, security=security)
    elif not force:
        history = History.of(named, ", or give `force` to finalize it unchecked")
    destination = history.destination if history else named
    finalizer = checked_finalizer(destination, None if force else history)
    finalizer(replicas=replicas, force_merge=force_merge, alias=alias)
    if as_json:
        show_json({"index": destination.stored()["index"], "alias": alias, "verified": not force})
    else:
        print(printable(f"Ready to serve: {destination}."))
