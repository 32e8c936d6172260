"""`warcdex postings`: build, search and dump an inverted index that needs no server."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from indexer.cli.commands.search import (
    DEFAULT_SIZE,
    FormatOption,
    JsonOption,
    LangOption,
    QueryArgument,
    RunOption,
    SearchCommand,
    TopicsOption,
    output_format,
    save_run,
    topic_files,
)
from indexer.cli.options.run_flags import AsJson, Inputs, with_flags
from indexer.cli.options.values import own_command
from indexer.cli.output.console import printable
from indexer.cli.output.sections import SectionedCommand
from indexer.common.errors import SetupError
from indexer.run.options import RunOptions

if TYPE_CHECKING:
    from indexer.postings.building.merge_pass import PostingsSummary

app = typer.Typer(help="Build and search an index that is only files.", no_args_is_help=True)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of the index.")]


@app.command(cls=SectionedCommand)
@with_flags(without=["field_style"])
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
def search(
    folder: Folder,
    query: QueryArgument = None,
    ranker: Annotated[
        Literal["bm25", "tfidf", "pagerank"],
        typer.Option(case_sensitive=False, help="How to order the hits."),
    ] = "bm25",
    all_words: Annotated[
        bool, typer.Option("--all-words", help="A space means AND, where it would mean OR.")
    ] = False,
    lang: LangOption = None,
    size: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Hits on a page (10), or for a topic (1,000)."),
    ] = None,
    page: Annotated[int, typer.Option(min=1, metavar="N", help="Which page of hits to show.")] = 1,
    min_spam_rank: Annotated[
        float | None,
        typer.Option(min=0, max=100, metavar="N", help="Leave out pages below this percentile."),
    ] = None,
    output: FormatOption = None,
    as_json: JsonOption = False,
    topics: TopicsOption = None,
    run: RunOption = None,
) -> None:
    """Search an inverted index, in all its languages.

    A query may have AND, OR, NOT or -word, (groups) and "a phrase". Put a phrase's quotes inside
    the shell's: '"hard disk" AND (format OR partition)'.
    """
    style = output_format(output, as_json)
    topics, run = topic_files(topics, run, size, style)
    if topics and (query or page != 1 or style == "xml"):
        raise SetupError("--topics takes no query, --page or XML. Leave it out.")

    from indexer.cli.output.postings import show_found
    from indexer.cli.prompt import prompt
    from indexer.common.trec import RUN_DEPTH, read_topics
    from indexer.postings.querying.searching import Searcher
    from indexer.postings.storage.index import Index

    depth = size or (RUN_DEPTH if run else DEFAULT_SIZE)
    with Index(folder) as index:
        searcher = Searcher(index, ranker, all_words, lang, min_spam_rank)

        def answer(text: str) -> None:
            show_found(searcher.search(text, depth, (page - 1) * depth), style, page, depth)

        if topics and run:
            save_run(run, searcher.rank_topics(read_topics(topics), depth), as_json=style == "json")
        elif query:
            answer(" ".join(query))
        else:
            prompt(answer)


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
