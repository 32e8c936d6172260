"""`warcdex search`: print the best pages for a query."""

from typing import TYPE_CHECKING, Annotated

import typer

from indexer.cli.console import printable, show_json
from indexer.cli.server_options import DEFAULT_INDEX, EsOption, IndexOption, with_security_flags
from indexer.engine.security import Security

if TYPE_CHECKING:
    from indexer.search import Results

_JSON_FIELDS = ("uuid", "url", "title", "snippet", "score")


@with_security_flags
def search(
    security: Security,
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="The words to find.")],
    es: EsOption = None,
    index: IndexOption = DEFAULT_INDEX,
    lang: Annotated[
        str | None,
        typer.Option("--lang", metavar="CODE", help="Only pages in this language, such as de."),
    ] = None,
    size: Annotated[int, typer.Option("--size", metavar="N", help="How many hits to show.")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Search an index, in all its languages."""
    from indexer.search import search_index

    results = search_index(
        " ".join(query), es=es or (), index=index, lang=lang, size=size, security=security
    )
    if as_json:
        hits = [{name: getattr(hit, name) for name in _JSON_FIELDS} for hit in results.hits]
        show_json({"total": results.total, "hits": hits})
    else:
        _show(results)


def _show(results: "Results") -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    for rank, hit in enumerate(results.hits, start=1):
        label = f"{rank}. "
        indent = " " * len(label)
        console.print(Text.assemble(label, (_one_line(hit.title) or "(no title)", "bold")))
        console.print(Text.assemble(indent, (_one_line(hit.url), "green")))
        snippet = Text(printable(hit.snippet))
        for start, end in reversed(hit.highlights):
            if console.is_terminal:
                snippet.stylize("bold yellow", start, end)
            else:
                snippet = Text.assemble(
                    snippet[:start], "*", snippet[start:end], "*", snippet[end:]
                )
        if snippet:
            console.print(Text.assemble(indent, snippet))
        console.print()
    console.print(Text(_summary(results)))


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _summary(results: "Results") -> str:
    if not results.total:
        return "No page matches."
    pages = "1 matching page" if results.total == 1 else f"{results.total:,} matching pages"
    return f"{pages}." if len(results.hits) == results.total else f"{len(results.hits)} of {pages}."
