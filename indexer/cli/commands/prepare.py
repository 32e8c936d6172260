"""`warcdex prepare`"""

import inspect
from pathlib import Path
from typing import Annotated, Any

import typer

from indexer.cli.commands.export import export
from indexer.cli.commands.index import index
from indexer.cli.options.run_flags import AsJson, Inputs, with_run_flags
from indexer.cli.options.server_options import (
    DEFAULT_INDEX,
    EsOption,
    IndexOption,
    KafkaOption,
    SolrOption,
    TopicOption,
    with_security_flags,
)
from indexer.common.errors import SetupError
from indexer.passes.links import NOT_IN_BATCHES
from indexer.run.options import RunOptions
from indexer.servers.elasticsearch.security import Security


@with_run_flags
@with_security_flags
def _prepare(
    options: RunOptions,
    security: Security,
    inputs: Inputs,
    es: EsOption = None,
    index: IndexOption = DEFAULT_INDEX,
    solr: SolrOption = None,
    kafka: KafkaOption = None,
    topic: TopicOption = None,
    to: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Prepare for an export to this folder.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    from indexer.cli.output.console import show_json
    from indexer.cli.output.progress import progress_display
    from indexer.cli.output.summary import show_errors
    from indexer.run.api import other_target
    from indexer.run.driver import prepare
    from indexer.run.planning.plan import make_plan
    from indexer.run.targets import ExportTarget, IndexTarget

    with progress_display() as show:
        plan = make_plan(inputs, options)
        other = (
            ExportTarget.at(to) if to else other_target(es or (), solr, kafka or (), index, topic)
        )
        target = other or IndexTarget.named(es or (), index, security)
        summary = prepare(plan, target, options, show)
    if as_json:
        show_json(vars(summary))
    elif plan.side_files:
        print(
            f"Signals of shards: {summary.shards_done:,} joined in {summary.seconds:.1f} s, "
            f"{summary.shards_resumed:,} joined earlier, {summary.shards_left:,} left."
        )
    else:
        print("There are no side files to join.")
    show_errors(summary.errors)


def prepare(**arguments: Any) -> None:
    """Join the side files ahead of batches. Takes the flags of index or export."""
    if arguments["links"]:
        raise SetupError(NOT_IN_BATCHES)
    _prepare(**{name: value for name, value in arguments.items() if name in _USED})


# One list of arguments then serves both commands. Those for loading have no effect here.
_USED = inspect.signature(_prepare).parameters
_PARAMETERS = {
    **_USED,
    **inspect.signature(export).parameters,
    **inspect.signature(index).parameters,
    "to": _USED["to"],
}
prepare.__signature__ = inspect.Signature(list(_PARAMETERS.values()))  # type: ignore[attr-defined]
prepare.__annotations__ = {name: each.annotation for name, each in _PARAMETERS.items()}
