"""`warcdex postings`: build, search and dump an inverted index that needs no server."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from indexer.cli.commands.search import Output, QueryArgument, SearchCommand, answer_queries
from indexer.cli.options.flag_groups import with_settings
from indexer.cli.options.run_flags import AsJson, Inputs, with_flags
from indexer.cli.options.values import own_command
from indexer.cli.output.console import printable
from indexer.cli.output.sections import SectionedCommand
from indexer.common.errors import SetupError
from indexer.run.options import RunOptions
from indexer.search.request import BasicRequest, SearchRequest

if TYPE_CHECKING:
    from indexer.postings.building.merge_pass import PostingsSummary

app = typer.Typer(help="Build and search an index that needs no server.", no_args_is_help=True)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of the index.")]


@app.command(cls=SectionedCommand)
@with_flags(without=["field_style", "text_format", "collection", "prune"])
def build(
    options: RunOptions,
    inputs: Inputs,
    to: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the index.")],
    stemmer: Annotated[
        str,
        typer.Option(metavar="NAME", help="auto goes by language. Or none, porter, german, …"),
    ] = "auto",
    stop_words: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Words to leave out, or none. [default: English ones]"),
    ] = None,
    full_text: Annotated[
        bool, typer.Option("--full-text", help="Index all visible text, not only the main content.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Build an inverted index of the inputs, with no server."""
    from indexer.api import build_postings
    from indexer.cli.output.progress import progress_display
    from indexer.cli.output.summary import show_summary
    from indexer.postings.text.analysis import Analysis, stemmer_named
    from indexer.postings.text.stop_words import stop_words_from

    analysis = Analysis(stemmer_named(stemmer), stop_words_from(stop_words), full_text)
    with progress_display() as show:
        summary = build_postings(inputs, to, analysis, options, show)
    show_summary(summary, as_json, "indexed", _next_step(summary, to) if summary.merged else "")


def _next_step(summary: "PostingsSummary", to: Path) -> str:
    repeats = f" ({summary.duplicates:,} more repeated an id)" if summary.duplicates else ""
    return (
        f"Documents: {summary.documents:,}{repeats}, terms: {summary.terms:,}, "
        f"postings: {summary.postings:,}, in {summary.bytes / 1e6:,.1f} MB. Search them:\n"
        f"  {own_command(['postings', 'search', str(to)])}"
    )


@app.command(cls=SearchCommand)
@with_settings("output", Output)
@with_settings("request", SearchRequest, BasicRequest)
def search(
    request: SearchRequest,
    output: Output,
    folder: Folder,
    query: QueryArgument = None,
    ranker: Annotated[
        Literal["bm25", "tfidf", "pagerank"],
        typer.Option(case_sensitive=False, help="How to order the hits."),
    ] = "bm25",
    all_words: Annotated[
        bool, typer.Option("--all-words", help="A space means AND, where it would mean OR.")
    ] = False,
) -> None:
    """Search an inverted index, in all its languages.

    Queries are those of `warcdex search`, without filetype:, collection: and entities. One of the
    words is enough. Put quotes and brackets inside the shell's quotes:
    '"hard disk" AND (format OR partition)'.
    """
    from indexer.postings.querying.searching import Searcher
    from indexer.postings.storage.index import Index

    @contextmanager
    def opened() -> Iterator[Searcher]:
        with Index(folder) as index:
            yield Searcher(index, ranker, all_words)

    answer_queries(opened, query, request, output)


@app.command(cls=SectionedCommand)
def dump(
    folder: Folder,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[WORD]...", help="Only these words' postings.")
    ] = None,
    vocabulary: Annotated[
        bool, typer.Option("--vocabulary", help="Print term,df,occurrences for each term.")
    ] = False,
    vector: Annotated[
        str | None,
        typer.Option(
            metavar="ID", help="Print term,tf,tf-idf for this id's, UUID's or URL's page."
        ),
    ] = None,
) -> None:
    """Print postings, the vocabulary, or a document's TF-IDF vector.

    A line of postings is: term,df [id,offset,tf,(positions)] ...
    """
    if bool(words) + vocabulary + (vector is not None) > 1:
        raise SetupError("Words, --vocabulary and --vector exclude each other. Give one of them.")

    from indexer.postings import dumping
    from indexer.postings.storage.index import Index

    with Index(folder) as index:
        if vocabulary:
            _print_all(dumping.vocabulary(index))
        elif vector is not None:
            _print_all(dumping.vector(index, vector))
        else:
            _print_all(dumping.postings_of(index, words) if words else dumping.all_postings(index))


def _print_all(pieces: Iterable[str]) -> None:
    """Not through sys.stdout, which would let a dump go on when `head` has long had enough."""
    with (
        suppress(BrokenPipeError),
        open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as output,
    ):
        output.writelines(map(printable, pieces))
