"""`warcdex search`: print the best pages for a query, or write a run for a file of topics."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from indexer.cli.chatnoir import ServerCommand
from indexer.cli.commands.topic_runs import Described, Opened, RunFiles, run_topics
from indexer.cli.options.flag_groups import with_settings
from indexer.cli.options.server_options import (
    EsOption,
    IndexOption,
    SolrOption,
    with_security_flags,
)
from indexer.common.errors import SetupError
from indexer.common.settings import given_settings, setting
from indexer.search.request import SearchRequest
from indexer.servers.elasticsearch.lean_import import import_client_alone
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.destination import DEFAULT_INDEX

if TYPE_CHECKING:
    from indexer.search.searcher import Searcher

# es-hadoop's settings have a dot or a value, which tells them from -Debian.
_SETTING = re.compile(r"-D(?:$|.*[.=])")

QueryArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="[QUERY]", help="What to find. Without it, you are prompted."),
]
QueryModelOption = Annotated[
    str | None,
    typer.Option(metavar="MODEL", help="The index's embedding model, if it has moved."),
]


@dataclass(frozen=True)
class Output(RunFiles):
    format: str | None = setting(
        None, "", "How to print the hits.", choices=("table", "json", "xml", "csv"), usual="table"
    )
    json: bool = setting(False, "", "The same as `format=json`.")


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

    A query may have "a phrase", OR, AND, NOT or -word, (brackets), title:word, url:word,
    site:example.org, lang:en,de, date:2008-2014, after:2019, before:2021-06, filetype:pdf, id:ID,
    collection:NAME and person:"Ada Lovelace". Put quotes and brackets inside the shell's quotes:
    '"hard disk" (grub OR lilo)'.
    """

    def opened() -> "Searcher":
        import_client_alone()
        from indexer.search.api import open_searcher

        return open_searcher(*place)

    def described() -> Mapping[str, object]:
        from indexer.search.runs.record import server_index

        return server_index(*place)

    place = (es or (), solr, index, security, embedding_model)
    answer_queries(opened, query, request, output, described)


def answer_queries(
    opened: Opened,
    words: list[str] | None,
    request: SearchRequest,
    output: Output,
    index: Described = dict,
) -> None:
    """The typed one, the topics, or else those at a prompt. Wrong flags open no index."""
    if output.json and output.format not in (None, "json"):
        raise SetupError(f"--json contradicts --format {output.format}. Give one of them.")
    style = "json" if output.json else output.format or "table"
    if given_settings(output, RunFiles):
        if words and output.topics:
            raise SetupError("--topics takes no query. Leave it out.")
        run_topics(opened, request, output, style, index)
        return

    from indexer.cli.output.hits import show_results
    from indexer.cli.prompt import prompt
    from indexer.search.finding import MAX_DEPTH

    if style == "csv":
        # A prompt would mix several tables, and a saved table is expected to be whole.
        words = words or [""]
        if request.size is None and request.page == 1:
            request = replace(request, size=MAX_DEPTH)
    with opened() as searcher:

        def answer(text: str) -> None:
            show_results(searcher.search(replace(request, query=text)), style, request)

        if words:
            answer(" ".join(words))
        else:
            searcher.check(request)
            prompt(answer)
