"""A setting is declared once, as a field of a frozen dataclass.

Its flag, its help, its place in warcdex.toml and in the manual, and what a run stores of it all
come from that declaration. A message names it in backquotes, as in `limit` or `format=xml`, and
the command line shows the flag in that place.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import Field, dataclass, field, fields
from inspect import get_annotations
from os import PathLike, fsencode, fspath
from typing import Any, get_args, get_origin

from indexer.common.storage import user_path

Texts = str | Sequence[str]
OnePath = str | PathLike[str]
Paths = OnePath | Sequence[OnePath]
"""One file, folder or glob, or several."""

_NAMED = re.compile(r"`([a-z_]+)(?:=([^`]+))?`")


@dataclass(frozen=True)
class Setting:
    name: str
    type: Any
    default: Any
    help: str
    value: str
    section: str
    least: int | None
    most: int | None
    choices: Sequence[str]
    usual: str
    alias: str
    off: str
    shapes: bool
    kept: bool
    secret: bool

    @property
    def is_repeatable(self) -> bool:
        return Sequence in self._kinds

    @property
    def is_path(self) -> bool:
        return PathLike in self._kinds

    @property
    def _kinds(self) -> list[Any]:
        return [get_origin(each) for each in get_args(self.type)]

    def stored(self, value: Any) -> Any:
        """As JSON holds it, and as it holds in any working directory."""
        if value and self.is_path:
            return list(map(absolute, names_in(value))) if self.is_repeatable else absolute(value)
        return fspath(value) if isinstance(value, PathLike) else value


def setting(
    default: Any,
    value: str,
    help: str,
    *,
    section: str = "",
    least: int | None = None,
    most: int | None = None,
    choices: Sequence[str] = (),
    usual: str = "",
    alias: str = "",
    off: str = "",
    shapes: bool = False,
    kept: bool = False,
    secret: bool = False,
) -> Any:
    """Declares a field as a setting.

    value: Its placeholder in the help. A number with TIME, SIZE or PERCENT is typed with a unit.
    section: Its heading in the help, if that is not the `SECTION` of its class.
    usual: What the help says of the default, where the value itself says too little.
    alias: Its name as a flag or a parameter, such as the singular for one that is repeatable.
    off: For a switch that is on by default, the help of the flag that turns it off.
    shapes: It changes documents, so finished shards are done again when it changes.
    kept: The run folder stores it for `retry` and `status`. All that shapes documents is kept.
    secret: It is never shown or stored, and is taken out of the process list.
    """
    shown = {"value": value, "help": help, "section": section, "usual": usual}
    taken = {"least": least, "most": most, "choices": choices, "alias": alias, "off": off}
    roles = {"shapes": shapes, "kept": kept or shapes, "secret": secret}
    return field(default=default, repr=not secret, metadata={**shown, **taken, **roles})


def settings_of(kind: type[Any]) -> Iterator[Setting]:
    return (_described(kind, each) for each in fields(kind) if each.metadata)


def _described(kind: type[Any], declared: Field[Any]) -> Setting:
    owner = next(base for base in kind.__mro__ if declared.name in get_annotations(base))
    section = declared.metadata["section"] or vars(owner).get("SECTION", "")
    stated = {**declared.metadata, "section": section}
    return Setting(declared.name, declared.type, declared.default, **stated)


def kept_values(options: Any) -> dict[str, Any]:
    kept = (each for each in settings_of(type(options)) if each.kept)
    return {each.name: each.stored(getattr(options, each.name)) for each in kept}


def given_settings(options: Any, kind: type[Any] | None = None) -> list[Setting]:
    """Those of `kind`, or all, that are not at their default."""
    declared = settings_of(kind or type(options))
    return [each for each in declared if is_given(getattr(options, each.name), each.default)]


def is_given(value: object, default: object) -> bool:
    return value != default and value not in (None, "", [], ())


def reworded(message: str, word_for: Callable[[str], str | None]) -> str:
    """With each setting that it names under the name that its reader knows, if there is one."""

    def replaced(found: re.Match[str]) -> str:
        word = word_for(found[1])
        return " ".join(filter(None, (word, found[2]))) if word else found[0]

    return _NAMED.sub(replaced, message)


def as_stored(settings: dict[str, Any]) -> dict[str, Any]:
    """Stored formats spell a setting's name with dashes, and their fingerprints depend on that."""
    return {
        f"--{name.replace('_', '-')}" if name.isidentifier() else name: value
        for name, value in settings.items()
    }


def names_in(paths: Paths) -> list[str]:
    return [fspath(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]


def absolute(path: OnePath) -> str:
    """As it holds in any working directory, and as JSON can store it."""
    return fsencode(user_path(path).absolute()).decode(errors="backslashreplace")
