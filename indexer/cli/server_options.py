"""The options that name a search server and an index on it."""

from typing import Annotated

import typer

DEFAULT_INDEX = "warcdex"

EsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--es",
        metavar="URL",
        help="Elasticsearch or OpenSearch: HOST, HOST:PORT or a URL. Repeat it, or use commas, "
        "for several nodes. Without it, the local node.",
    ),
]
IndexOption = Annotated[
    str, typer.Option("--index", metavar="NAME", help="The index, or an alias.")
]
