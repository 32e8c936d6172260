"""The flags that the commands with a run share."""

import inspect
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from indexer.cli.options.flag_groups import flag_group
from indexer.cli.options.flag_kinds import count_flag, file_flag, model_flag
from indexer.cli.options.values import duration, percent
from indexer.run.options import RunOptions

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT", help="Archives, dumps or tables: files, folders, globs, URLs or kafka://."
    ),
]
RunDir = Annotated[
    Path, typer.Argument(metavar="RUN_DIR", help="A run folder, or the folder of an export.")
]
CLUSTER_FLAGS = (
    *("workers", "scheduler", "worker_timeout", "slurm", "slurm_queue", "slurm_jobs"),
    *("slurm_cores", "slurm_memory", "slurm_walltime", "slurm_option", "slurm_interface"),
)
COLUMN_FLAGS = ("id_column", "text_column", "title_column", "url_column")
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]


def _side_files(content: str) -> Any:
    return typer.Option(metavar="PATH", help=f"{content}: a file, folder or glob. Repeatable.")


def _column(content: str) -> Any:
    return typer.Option(metavar="NAME", help=f"A table's column of {content}, by name or number.")


def _time(meaning: str) -> Any:
    return typer.Option(parser=duration, metavar="TIME", help=meaning)


def _with_pipelines(context: typer.Context, names: list[str] | None) -> list[str] | None:
    return list(context.obj.expanded(names)) if names and context.obj else names


def _run_flags(
    uuid_prefix: Annotated[
        str, typer.Option(metavar="NAME", help="The corpus name that document ids are made from.")
    ] = RunOptions.uuid_prefix,
    spamranks: Annotated[list[str] | None, _side_files("Ids with spam percentiles")] = None,
    pageranks: Annotated[list[str] | None, _side_files("Ids with page ranks")] = None,
    anchortexts: Annotated[list[str] | None, _side_files("Ids with anchor texts")] = None,
    field_style: Annotated[
        Literal["dot", "underscore"],
        typer.Option(help="Field names as in body_lang.en, or as chatnoir-web wants them."),
    ] = "dot",
    include_url: Annotated[
        list[str] | None,
        typer.Option(metavar="REGEX", help="Take only URLs that hold a match. Repeatable."),
    ] = None,
    exclude_url: Annotated[
        list[str] | None,
        typer.Option(metavar="REGEX", help="Leave out URLs that hold a match. Repeatable."),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Take captures from this date on, in UTC.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="Take captures up to the end of this date.")
    ] = None,
    languages: Annotated[
        list[str] | None, typer.Option(metavar="CODES", help="Take only these, as in de,en.")
    ] = None,
    page_types: Annotated[
        list[str] | None,
        typer.Option(metavar="TYPES", help="Of a wiki's pages, or all. [default: article,list]"),
    ] = None,
    id_column: Annotated[str | None, _column("ids")] = None,
    text_column: Annotated[str | None, _column("texts")] = None,
    title_column: Annotated[str | None, _column("titles")] = None,
    url_column: Annotated[str | None, _column("addresses")] = None,
    limit: Annotated[int | None, count_flag("Stop after this many documents, for a trial.")] = None,
    partitions: Annotated[
        int | None, count_flag("Group the files into this many parts first.")
    ] = None,
    batches: Annotated[int | None, count_flag("Divide the inputs into this many batches.")] = None,
    batch_num: Annotated[int | None, count_flag("Do only this batch, counting from 1.")] = None,
    base_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The inputs are lists of paths below this address."),
    ] = None,
    cache_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep downloaded archives here.")
    ] = None,
    max_downloads: Annotated[int | None, count_flag("The most connections for downloads.")] = None,
    language_model: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="A fastText model, or py3langid. [default: lid.176.ftz]"),
    ] = None,
    enrich: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            callback=_with_pipelines,
            help="embedding, entities, module:function, grpc://host:port, consul://name, or a "
            "pipeline of warcdex.toml. Repeatable, and run in order.",
        ),
    ] = None,
    embedding_model: Annotated[str | None, model_flag("A sentence-transformers model")] = None,
    entity_model: Annotated[str | None, model_flag("A named-entity model")] = None,
    enrich_cache: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the enrichers' answers for later runs.")
    ] = None,
    enrich_timeout: Annotated[
        float | None, _time("How long an enricher may take for a batch. [default: 5m]")
    ] = None,
    enrich_retries: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Retries in a row for a service.")
    ] = None,
    enrich_ca_file: Annotated[Path | None, file_flag("The services' CA. Turns TLS on.")] = None,
    enrich_cert_file: Annotated[
        Path | None, file_flag("The client's certificate, for mutual TLS.")
    ] = None,
    enrich_key_file: Annotated[Path | None, file_flag("Its key.")] = None,
    consul: Annotated[
        str | None, typer.Option(metavar="URL", help="Consul's agent. Or set CONSUL_HTTP_ADDR.")
    ] = None,
    kafka_config: Annotated[Path | None, file_flag("Kafka client properties, as for TLS.")] = None,
    workers: Annotated[
        int | None, count_flag("Local worker processes. [default: one a core]")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    slurm: Annotated[bool, typer.Option("--slurm", help="Start workers as Slurm jobs.")] = False,
    slurm_queue: Annotated[
        str | None, typer.Option(metavar="NAME", help="Their partition.")
    ] = None,
    slurm_jobs: Annotated[int, count_flag("How many run at once.")] = RunOptions.slurm_jobs,
    slurm_cores: Annotated[int, count_flag("Cores a job.")] = RunOptions.slurm_cores,
    slurm_memory: Annotated[
        str | None, typer.Option(metavar="SIZE", help="Memory a job, as in 16G.")
    ] = None,
    slurm_walltime: Annotated[
        str | None, typer.Option(metavar="TIME", help="A job's time limit, as in 04:00:00.")
    ] = None,
    slurm_option: Annotated[
        list[str] | None,
        typer.Option(metavar="OPTION", help="For sbatch, as in --account=lab. Repeatable."),
    ] = None,
    slurm_interface: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The network that jobs reach the scheduler by."),
    ] = None,
    worker_timeout: Annotated[
        float | None, _time("Give up after this long without any worker, as in 30m.")
    ] = None,
    record_timeout: Annotated[
        float | None, _time("Fail a record that takes longer. [default: 60s]")
    ] = None,
    run_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the run keeps its ledger and failure log."),
    ] = None,
    scratch_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For sorting side files and links. Workers must see it."),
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


def with_flags(
    *names: str, without: Collection[str] = ()
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Offers the named shared flags, or all, in place of a command's `options` parameter."""
    shared = inspect.signature(_run_flags).parameters
    offered = [shared[name] for name in names or shared if name not in without]
    return flag_group("options", RunOptions, offered)


with_run_flags = with_flags()
