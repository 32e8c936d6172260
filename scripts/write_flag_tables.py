#!/usr/bin/env python3
"""Write docs/reference/flags.md from the commands' declarations."""

import re
from itertools import chain
from pathlib import Path

import typer

from indexer.cli.main import root_command
from indexer.cli.options.config import commands_in

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference" / "flags.md"
HEAD = """\
# Flags

<!-- Written by scripts/write_flag_tables.py. Change the declarations, and run it again. -->

This page has what `warcdex COMMAND --help` prints. Every command also takes `--help`, and
`--verbose` for details and tracebacks. [warcdex.toml](commands.md#warcdextoml) can give any flag a
default. A `TIME` is written as `500ms`, `30s`, `2m` or `1h`, and a bare number is seconds."""
_ON_EVERY_COMMAND = ("--verbose", "-h, --help")
_UNNAMED = ("Arguments", "Options")
_DEFAULT = re.compile(r"\s*\[default: (.*?)\]")

Row = tuple[str, str]
"""A flag and its meaning."""


def page() -> str:
    root = root_command()
    commands = dict(commands_in(root))
    sections = {
        name: command.sections(typer.Context(command, **root.context_settings))
        for name, command in commands.items()
    }
    shared = {title: rows for title, rows in sections["index"].items() if title not in _UNNAMED}
    blocks = [HEAD]
    for name, command in commands.items():
        rows = [row for row in chain(*sections[name].values()) if row[0] not in _ON_EVERY_COMMAND]
        own = [row for row in rows if row not in chain(*shared.values())]
        references = [
            _reference(title, common, whole)
            for title, whole in shared.items()
            if (common := [row for row in whole if row in rows])
        ]
        examples = "\n".join(["```sh", *command.examples, "```"])
        blocks += [f"## {name}", _prose(command.help), examples]
        blocks += [_table(own)] if own else []
        blocks += [f"It takes these shared flags: {', '.join(references)}."] if references else []
    blocks.append("## Shared flags")
    for title, rows in shared.items():
        blocks += [f"### {title}", _table(rows)]
    return "\n\n".join(blocks) + "\n"


def _reference(title: str, rows: list[Row], whole: list[Row]) -> str:
    link = f"[{title}](#{title.lower().replace(' ', '-')})"
    if rows == whole:
        return link
    lacking = [row for row in whole if row not in rows]
    word, named = ("without", lacking) if len(lacking) < len(rows) else ("only", rows)
    flags = ", ".join(f"`{flag.split()[0]}`" for flag, _ in named)
    return f"{link} ({word} {flags})"


def _table(rows: list[Row]) -> str:
    lines = ["| Flag or argument | Meaning | Default |", "|---|---|---|"]
    for flag, meaning in rows:
        default = " ".join(_DEFAULT.findall(meaning))
        meaning = _DEFAULT.sub("", meaning).replace("  [required]", " Required.")
        cells = (f"`{flag}`", _prose(meaning), _prose(default))
        lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines)


def _prose(text: str) -> str:
    return re.sub(r"(?<![\w`-])--[a-z][\w=-]*", r"`\g<0>`", text)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
