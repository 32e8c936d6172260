"""Help with examples, and with the flags in sections for commands that have many."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from typer.core import TyperCommand

_MANY_FLAGS = 14
# What the parser says of a value's type and range means nothing to users.
_RANGE = r"(?:\d+<=)?x[<>]=-?[\d.]+"
_NOISE = re.compile(rf" <list\[\w+\]>| <(?:str|path)>|  \[{_RANGE}\]|; {_RANGE}")


class SectionedCommand(TyperCommand):
    examples: Sequence[str] = ()

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        pieces = super().collect_usage_pieces(ctx)
        return [re.sub(r"\{(.*)\}|\[(\[\w+\])(?:\.\.\.)?\]", r"\1\2", piece) for piece in pieces]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Examples"):
            # Not wrapped, so that a line can be copied whole.
            formatter.write("".join(f"  {line}\n" for line in self.examples))
        for title, records in self.sections(ctx).items():
            with formatter.section(title):
                formatter.write_dl(records)

    def sections(self, ctx: Any) -> dict[str, list[tuple[str, str]]]:
        """Each flag with its meaning, by the title of its section."""
        parameters = self.get_params(ctx)
        sections: dict[str, list[tuple[str, str]]] = defaultdict(list, Arguments=[], Options=[])
        titles = [getattr(parameter, "rich_help_panel", None) for parameter in parameters]
        for parameter, title in zip(parameters, titles, strict=True):
            if len(parameters) <= _MANY_FLAGS or titles.count(title) == 1:
                title = None
            if record := parameter.get_help_record(ctx):
                usual = "Options" if parameter.param_type_name == "option" else "Arguments"
                sections[title or usual].append(
                    (_NOISE.sub("", record[0]), _NOISE.sub("", record[1]))
                )
        return {title: records for title, records in sections.items() if records}
