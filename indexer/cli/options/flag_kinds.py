"""Kinds of flag that several commands have."""

from typing import Annotated, Any

import typer

HostOption = Annotated[
    str,
    typer.Option(
        "--host", metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other machines in."
    ),
]
PortOption = Annotated[
    int, typer.Option("--port", metavar="N", min=0, max=65535, help="0 picks a free one.")
]


def count_flag(meaning: str) -> Any:
    return typer.Option(min=1, metavar="N", help=meaning)


def file_flag(meaning: str) -> Any:
    return typer.Option(metavar="FILE", help=meaning)
