"""Help with its flags in sections, for commands that have many."""

import re
from typing import Any

from typer.core import TyperCommand

_MANY_FLAGS = 14
# The first that fits takes a flag. The rest come first in the help, as "Options".
_SECTIONS = {
    "Selection": r"(in|ex)clude-url|since|until|languages|page-types|limit",
    "Documents": r"uuid-prefix|field-style|language-model|id-from|\w+-column",
    "Side files": r"spamranks|pageranks|anchortexts|links|scratch-dir",
    "Enrichers": r"enrich.*|\w+-model|consul",
    "Remote inputs": r"base-url|cache-dir|max-downloads",
    "Batches and resuming": r"partitions|batch.*|run-dir|redo|max-failed|record-timeout",
    "Workers": r"worker.*|scheduler|slurm.*",
    "Loading": r"index-shards|bulk-.*|es-timeout|es-retries",
    "Credentials": r"es-.*|kafka-config",
}
# What the parser says of a value's type and range means nothing to users.
_RANGE = r"(?:\d+<=)?x[<>]=-?\d+"
_NOISE = re.compile(rf" <list\[\w+\]>| <(?:str|path)>|  \[{_RANGE}\]|; {_RANGE}")


class SectionedCommand(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        pieces = super().collect_usage_pieces(ctx)
        return [re.sub(r"\{(.*)\}|\[(\[\w+\])(?:\.\.\.)?\]", r"\1\2", piece) for piece in pieces]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        parameters = self.get_params(ctx)
        sections: dict[str, list[tuple[str, str]]] = {
            title: [] for title in ("Arguments", "Options", *_SECTIONS)
        }
        titles = [_section_of(parameter.opts[0]) for parameter in parameters]
        for parameter, title in zip(parameters, titles, strict=True):
            if len(parameters) <= _MANY_FLAGS or titles.count(title) == 1:
                title = None
            if record := parameter.get_help_record(ctx):
                usual = "Options" if parameter.param_type_name == "option" else "Arguments"
                sections[title or usual].append(
                    (_NOISE.sub("", record[0]), _NOISE.sub("", record[1]))
                )
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


def _section_of(flag: str) -> str | None:
    fitting = (title for title, names in _SECTIONS.items() if re.fullmatch(f"--(?:{names})", flag))
    return next(fitting, None)
