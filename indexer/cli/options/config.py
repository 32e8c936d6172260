"""Reads warcdex.toml: defaults for flags, and named pipelines."""

import os
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from typer.core import TyperGroup, TyperOption

from indexer.common.errors import SetupError
from indexer.common.storage import user_path
from indexer.common.text_files import BadFile, pieces_at, read_text

VARIABLE = "WARCDEX_CONFIG"

_USUAL = "warcdex.toml"
_MAX_MIB = 1

Table = dict[str, Any]


@dataclass(frozen=True)
class Config:
    path: str = _USUAL
    flags: dict[str, Table] = field(default_factory=dict)
    """By command, as in "postings build", or under "defaults"."""
    pipelines: dict[str, list[str]] = field(default_factory=dict)

    def expanded(self, names: list[str], within: tuple[str, ...] = ()) -> Iterator[str]:
        for name in names:
            if name in within:
                raise SetupError(f"{self.path}: the pipeline {name} holds itself. Rename it.")
            if name in self.pipelines:
                yield from self.expanded(self.pipelines[name], (*within, name))
            else:
                yield name


def read_config(root: Any) -> Config:
    """From the working directory, unless the variable names a file or, when empty, none."""
    path = os.environ.get(VARIABLE, _USUAL if os.path.lexists(_USUAL) else "")
    if not path:
        return Config()
    tables, commands = _parse(path), dict(commands_in(root))
    pipelines = _pipelines(tables.pop("pipelines", {}), path)
    known = {name: set(options_of(command)) for name, command in commands.items()}
    known["defaults"] = set().union(*known.values())
    flags = {
        name: _flags(table, known[name], path, name) for name, table in _tables(tables, known, path)
    }
    return Config(path, flags, pipelines)


def _parse(path: str) -> Table:
    try:
        return tomllib.loads(read_text(pieces_at(user_path(path), f"Check {VARIABLE}"), _MAX_MIB))
    except BadFile as fault:
        raise SetupError(f"{path}: {fault}.") from None
    except tomllib.TOMLDecodeError as error:
        raise SetupError(
            f"{path} is not TOML: {error}. Text stands in straight quotes, in single ones if it "
            "has a backslash."
        ) from None


def commands_in(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if isinstance(command, TyperGroup):
            yield from commands_in(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def options_of(command: Any) -> dict[str, TyperOption]:
    options = (one for one in command.params if isinstance(one, TyperOption))
    return {flag[2:]: one for one in options for flag in one.opts if flag.startswith("--")}


def _tables(
    tables: Table, known: Collection[str], path: str, prefix: str = ""
) -> Iterator[tuple[str, Table]]:
    for key, table in tables.items():
        name = prefix + key
        if not isinstance(table, dict):
            raise SetupError(
                f"{path}: {key} belongs under [defaults], or under a command such as [index] or "
                "[postings.build]."
            )
        if name in known:
            yield name, table
        elif any(command.startswith(f"{name} ") for command in known):
            yield from _tables(table, known, path, f"{name} ")
        else:
            others = [each.replace(" ", ".") for each in (*known, "pipelines")]
            raise SetupError(
                f"{path}: [{name.replace(' ', '.')}] is no command.{_hint(name, others)}"
            )


def _flags(table: Table, known: Collection[str], path: str, name: str) -> Table:
    flags: Table = {}
    for key, value in table.items():
        flag = key.removeprefix("--").replace("_", "-")
        if flag not in known:
            owner = "any command" if name == "defaults" else name
            raise SetupError(f"{path}: {key} is no flag of {owner}.{_hint(flag, known)}")
        if flag in flags:
            raise SetupError(f"{path}: {flag} is set twice. Keep one.")
        flags[flag] = value
    return flags


def _hint(typed: str, known: Collection[str]) -> str:
    close = get_close_matches(typed.lower(), known, n=1)
    return f" Did you mean {close[0]}?" if close else " See --help."


def _pipelines(table: object, path: str) -> dict[str, list[str]]:
    stated = table.items() if isinstance(table, dict) else [("", None)]
    pipelines: Table = {name: [each] if isinstance(each, str) else each for name, each in stated}
    for steps in pipelines.values():
        if not (steps and isinstance(steps, list) and all(isinstance(s, str) for s in steps)):
            raise SetupError(
                f'{path}: under [pipelines], write each as in name = ["embedding", "entities"].'
            )
    return pipelines


def command_in(root: Any, arguments: list[str]) -> tuple[str, Any] | None:
    for name, command in commands_in(root):
        if arguments[: len(name.split())] == name.split():
            return name, command
    return None
