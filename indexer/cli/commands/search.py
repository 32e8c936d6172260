"""`warcdex search`: print the best pages for a query, or write a run for a file of topics."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from indexer.cli.chatnoir import ServerCommand
from indexer.cli.options.flag_groups import with_settings
from indexer.cli.options.server_options import (
    EsOption,
    IndexOption,
    SolrOption,
    with_security_flags,
)
from indexer.cli.output.console import show_json, show_notice
from indexer.common.errors import SetupError
from indexer.common.settings import OnePath, setting
from indexer.common.storage import user_path
from indexer.search.request import SearchRequest
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.destination import DEFAULT_INDEX

if TYPE_CHECKING:
    from indexer.common.trec import Ranking, Topic
    from indexer.postings.querying.searching import Searcher as PostingsSearcher
    from indexer.search.searcher import Searcher

_STREAM = Path("-")
# es-hadoop's settings have a dot or a value, which tells them from -Debian.
_SETTING = re.compile(r"-D(?:$|.*[.=])")

QueryArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="[QUERY]", help="What to find. Without it, you are prompted."),
]
QueryModelOption = Annotated[
    str | None,
    typer.Option(metavar="MODEL", help="Where the model of the index's vectors is, if it moved."),
]


@dataclass(frozen=True)
class Output:
    format: str | None = setting(
        None, "", "How to print the hits.", choices=("table", "json", "xml"), usual="table"
    )
    json: bool = setting(False, "", "The same as `format=json`.")
    topics: OnePath | None = setting(
        None, "FILE", "Search for each topic of a TSV or TREC topic file."
    )
    run: OnePath | None = setting(None, "FILE", "Where to write the topics' TREC run.")


class SearchCommand(ServerCommand):
    """Takes `-word` as a part of the query, not as a row of one-letter flags."""

    def translated(self, arguments: list[str], takes_value: Mapping[str, bool]) -> list[str]:
        flags: list[str] = []
        words: list[str] = []
        rest = iter(arguments)
        for argument in rest:
            if argument == "--":
                words += rest
            elif argument.startswith("--") or argument in takes_value or _SETTING.match(argument):
                wanted = takes_value.get(argument, argument == "-D")
                value = list(islice(rest, wanted))
                if wanted and not value:
                    raise SetupError(f"{argument} lacks its value. Write {argument} VALUE.")
                flags += [argument, *value]
            else:
                words.append(argument)
        return super().translated([*flags, "--", *words], takes_value)


@with_security_flags
@with_settings("output", Output)
# In warcdex.toml, `host` is where `serve` listens. A query has site: for it.
@with_settings("request", SearchRequest, without=["host"])
def search(
    request: SearchRequest,
    output: Output,
    security: Security,
    query: QueryArgument = None,
    es: EsOption = None,
    solr: SolrOption = None,
    index: IndexOption = DEFAULT_INDEX,
    embedding_model: QueryModelOption = None,
) -> None:
    """Search an index, in all its languages.

    A query may have "a phrase", -word, site:example.org, lang:de, after:2019, before:2021-06,
    date:2019..2020, type:pdf, collection:NAME and person:"Ada Lovelace". Put such quotes inside the
    shell's: '"hard disk"'.
    """

    def opened() -> "Searcher":
        from indexer.search.api import open_searcher

        return open_searcher(es or (), solr, index, security, embedding_model)

    answer_queries(opened, query, request, output)


def answer_queries(
    opened: "Callable[[], AbstractContextManager[Searcher | PostingsSearcher]]",
    words: list[str] | None,
    request: SearchRequest,
    output: Output,
) -> None:
    """The typed one, the topics, or else those at a prompt. Wrong flags open no index."""
    if output.json and output.format not in (None, "json"):
        raise SetupError(f"--json contradicts --format {output.format}. Give one of them.")
    style = "json" if output.json else output.format or "table"
    topics, run = _topic_files(output, request.size, style)
    if topics and (words or request.page != 1 or request.explain or style == "xml"):
        raise SetupError("--topics takes no query, --page, --explain or XML. Leave it out.")

    from indexer.cli.output.hits import show_results
    from indexer.cli.prompt import prompt
    from indexer.common.trec import read_topics

    asked = read_topics(topics) if topics else []
    with opened() as searcher:

        def answer(text: str) -> None:
            show_results(searcher.search(replace(request, query=text)), style, request)

        if run:
            _save_run(run, searcher.rank_topics(asked, request), as_json=style == "json")
        elif words:
            answer(" ".join(words))
        else:
            searcher.check(request)
            prompt(answer)


def _topic_files(
    output: Output, size: int | None, style: str
) -> tuple[Path, Path] | tuple[None, None]:
    topics, run = (Path(one) if one else None for one in (output.topics, output.run))
    if not (topics or run):
        return None, None
    if not (topics and run):
        raise SetupError("--topics and --run go together. Write --topics FILE --run FILE.")
    if size is not None and size < 1:
        raise SetupError("A run needs hits. Give a --size of 1 or more.")
    if style == "json" and run == _STREAM:
        raise SetupError("--run - and --json would share the output. Give --run a file.")
    if _STREAM not in (topics, run) and user_path(topics).resolve() == user_path(run).resolve():
        raise SetupError("--run would overwrite the topics. Choose another file.")
    return (
        Path("/dev/stdin") if topics == _STREAM else user_path(topics),
        Path("/dev/stdout") if run == _STREAM else user_path(run),
    )


def _save_run(path: Path, rankings: "Iterable[tuple[Topic, Ranking]]", *, as_json: bool) -> None:
    from indexer.common.trec import write_run

    hits: dict[str, int] = {}

    def counted() -> "Iterable[tuple[Topic, Ranking]]":
        for topic, ranking in rankings:
            hits[topic.id] = len(ranking)
            yield topic, ranking

    lines = write_run(path, counted())
    if empty := [name for name, count in hits.items() if not count]:
        named = ", ".join(empty[:10]) + (" and more" if len(empty) > 10 else "")
        show_notice(f"Warning: The run lacks the topics that no page matches: {named}.")
    if as_json:
        show_json({"topics": len(hits), "hits": lines, "run": str(path)})
    else:
        show_notice(f"Wrote {path}. Topics: {len(hits):,}, hits: {lines:,}.")
