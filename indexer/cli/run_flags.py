"""The flags that the commands with a run share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from indexer.cli.values import percent
from indexer.run.options import RunOptions

Inputs = Annotated[
    list[str], typer.Argument(metavar="INPUT", help="Archive files, folders or globs.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the summary as one JSON object.")]


def _side_files(content: str) -> Any:
    return typer.Option(metavar="PATH", help=f"{content}: a file, folder or glob. Repeatable.")


def _run_flags(
    uuid_prefix: Annotated[
        str, typer.Option(metavar="NAME", help="The corpus name that document ids are made from.")
    ] = RunOptions.uuid_prefix,
    spamranks: Annotated[list[str] | None, _side_files("Ids with spam percentiles")] = None,
    pageranks: Annotated[list[str] | None, _side_files("Ids with page ranks")] = None,
    anchortexts: Annotated[list[str] | None, _side_files("Ids with anchor texts")] = None,
    language_model: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="A fastText model, or py3langid. [default: lid.176.ftz]"),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Local worker processes. [default: one a core]"),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    run_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the run keeps its ledger and failure log."),
    ] = None,
    scratch_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where side files are joined. All workers must see it."),
    ] = None,
    max_failed: Annotated[
        float,
        typer.Option(
            parser=percent,
            metavar="PERCENT",
            help="Exit with 1 if more of the pages fail.",
        ),
    ] = RunOptions.max_failed,
    redo: Annotated[bool, typer.Option("--redo", help="Do finished shards again.")] = False,
) -> None:
    """Only the signature is used. Each parameter is a field of RunOptions."""


def with_run_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Offers the shared flags in place of the command's `options` parameter."""
    flags = inspect.signature(_run_flags).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        given = {name: value for name in flags if (value := arguments.pop(name)) is not None}
        command(options=RunOptions(**given), **arguments)

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *flags.values())]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_flags
