"""`warcdex node`: start, stop and look at the local search node."""

from typing import TYPE_CHECKING, Annotated

import typer

from indexer.cli.output.console import printable, show_json
from indexer.cli.output.sections import SectionedCommand

if TYPE_CHECKING:
    from indexer.servers.local_node import Node

app = typer.Typer(
    help="Start, stop or check the search server on this machine.", no_args_is_help=True
)

AsJson = Annotated[
    bool,
    typer.Option("--json", help="Print the node's state as JSON, with its password in the URL."),
]


@app.command(cls=SectionedCommand)
def start(
    heap: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE", help="Java heap, such as 512m or 2g. Remembered; at first 1g."
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            "--port",
            metavar="PORT",
            min=1,
            max=65535,
            help="HTTP port. Remembered; at first 9250, or the next that is free.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Start the node, installing it if need be."""
    from indexer.servers import local_node as node
    from indexer.servers.local_node.options import parse_heap

    heap_mb = None if heap is None else parse_heap(heap)
    _show(node.start(node.NodeOptions(heap_mb=heap_mb, port=port)), as_json)


@app.command(cls=SectionedCommand)
def stop(as_json: AsJson = False) -> None:
    """Stop the node. Its indexes are kept."""
    from indexer.servers import local_node as node

    if node.stop() and not as_json:
        print("Stopped the local node. Its indexes are kept.")
    else:
        _show(None, as_json)


@app.command(cls=SectionedCommand)
def status(as_json: AsJson = False) -> None:
    """Say whether the node runs, and where its data is."""
    from indexer.servers import local_node as node

    _show(node.find(), as_json)


def _show(node: "Node | None", as_json: bool) -> None:
    from indexer.servers.local_node.ending import last_death
    from indexer.servers.local_node.options import format_heap
    from indexer.servers.local_node.paths import data_dir, node_dir
    from indexer.servers.local_node.plugins import cost_of_lacking
    from indexer.servers.local_node.recognition import UNGUARDED

    folder = node_dir(data_dir())
    heap = format_heap(node.heap_mb) if node else None
    if as_json:
        show_json(
            {
                "running": node is not None,
                "url": node.url_with_secret if node else None,
                "pid": node.pid if node else None,
                "heap": heap,
                "data": str(folder),
            }
        )
        return
    if node:
        print(f"The local node is running at {node.url} (pid {node.pid}, heap {heap}).")
        if not node.secret:
            print(UNGUARDED)
        if lacking := node.lacking:
            names = ", ".join(plugin.name for plugin in lacking)
            print(f"It runs without {names}. {cost_of_lacking(lacking)}")
    else:
        print("The local node is not running.")
        if death := last_death(data_dir()):
            print(death.message)
    if folder.exists():
        print(printable(f"Its data and log are in {folder}."))
