"""Where the archive that a document names may be now, and whether it may be read there."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

from ada_url import parse_url

from indexer.common.errors import SetupError
from indexer.common.storage import user_path
from indexer.common.urls import lacks_query, public_url, restored_url
from indexer.document.shard import NO_COLUMNS, Columns
from indexer.sources.remote import Access, is_url

_WEB = ("http://", "https://")
_URL = re.compile(r"([^:]+://)([^/?#]*@)?([^?#]*)(\?[^#]*)?.*", re.DOTALL)
_ESCAPED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")


class Candidate(NamedTuple):
    path: str
    """A URL may hold credentials."""
    is_named: bool
    """Whether the user has named its place, and not the index alone."""


class _Move(NamedTuple):
    old: str
    """Empty where only the new place is given."""
    new: str

    @classmethod
    def of(cls, typed: str) -> Self:
        """A query and a folder's name may hold = too."""
        signs = () if _exists(typed) else re.finditer("=", typed.partition("?")[0])
        for old, new in ((typed[: sign.start()], typed[sign.end() :]) for sign in signs):
            if (
                old
                and new
                and (is_url(new) or new.startswith(("/", "~", "./", "../")) or _exists(new))
            ):
                return cls(public_url(_absolute(old)), _absolute(new))
        return cls("", _absolute(typed))


@dataclass(frozen=True)
class Places:
    roots: tuple[str, ...] | None = field(default=None, repr=False)
    """The folders and URL prefixes that may be read, or None for all. OLD=NEW stands for NEW."""
    moved: tuple[str, ...] = field(default=(), repr=False)
    """Folders or URLs to look in, or OLD=NEW."""
    access: Access = Access()
    columns: Columns = NO_COLUMNS
    """Of tables, as they were named for the run."""

    def check(self) -> None:
        """Refuses a folder that is mistyped."""
        for typed in (*(self.roots or ()), *self.moved):
            new = _Move.of(typed).new
            if not (typed and (is_url(new) or _exists(new))):
                raise SetupError(
                    f"`archives` names {new if typed else 'an empty path'}, which does not exist. "
                    "Give a folder, a URL, or OLD=NEW."
                )

    def allows(self, path: str) -> bool:
        if self.roots is None:
            return True
        roots = (_Move.of(typed).new for typed in self.roots if typed)
        return any(_rest_below(_resolved(root), _resolved(path)) is not None for root in roots)

    def candidates(self, stored: str) -> list[Candidate]:
        """The likeliest first. A request to a server that the user has not named comes last."""
        moves = [_Move.of(typed) for typed in self.moved if typed]
        names = list(dict.fromkeys([stored, _with_bytes(stored)]))
        paths = [_exactly(move, name) for move in moves for name in names]
        paths += [] if is_url(stored) else names
        paths += [
            path
            for move in moves
            if not move.old
            for name in names
            for path in _under(move.new, name)
        ]
        found = dict.fromkeys(filter(None, paths), True)
        if not lacks_query(stored):
            found.setdefault(stored, False)
        return [Candidate(*each) for each in found.items()]


def _exactly(move: _Move, stored: str) -> str | None:
    """The one path that follows from the move, if the file lay under its old place."""
    if restored := restored_url(stored, move.new):
        return restored
    rest = _rest_below(_steps(move.old or move.new), _steps(stored))
    return None if rest is None else _joined(move.new, rest)


def _under(place: str, stored: str) -> Iterator[str]:
    """By the longest tail of the stored path first. The place may also be the file itself."""
    steps = _steps(stored) or []
    if os.path.isfile(place) or (is_url(place) and (_steps(place) or [""])[-1:] == steps[-1:]):  # noqa: PTH113
        yield place
    # The first step is the scheme, and mirroring tools name a folder after the host.
    for start in range(1, len(steps)):
        yield _joined(place, steps[start:])


def _steps(path: str) -> list[str] | None:
    """The scheme, then the host if any, and each name. None if it may lead upwards."""
    scheme, rest = "", path
    if path.lower().startswith(_WEB):
        try:
            # The parser that the download uses, so that both see the same host and path.
            url = parse_url(path, attributes=("protocol", "host", "pathname"))
        except ValueError:
            return None
        names = [unquote(name, errors="surrogateescape") for name in url["pathname"].split("/")]
        # Some servers take these for separators.
        if ".." in re.split(r"[/\\;]", "/".join(names)):
            return None
        return [url["protocol"], url["host"], *filter(None, names)]
    if is_url(path):
        scheme, _, rest = path.partition("://")
    names = [name for name in rest.split("/") if name not in ("", ".")]
    return None if ".." in names or "\0" in rest else [scheme.lower(), *names]


def _resolved(path: str) -> list[str] | None:
    with suppress(ValueError):
        return _steps(path if is_url(path) else os.path.realpath(path))
    return None


def _rest_below(above: list[str] | None, steps: list[str] | None) -> list[str] | None:
    return steps[len(above) :] if above and steps and steps[: len(above)] == above else None


def _joined(place: str, names: list[str]) -> str:
    if not names:
        return place
    if not (place.lower().startswith(_WEB) and (url := _URL.fullmatch(place))):
        return "/".join([place.rstrip("/"), *names])
    scheme, account, folder, query = url.groups("")
    spelt = (quote(name, "!$&'()*+,;=:@", errors="surrogateescape") for name in names)
    return f"{scheme}{account}{'/'.join([folder.rstrip('/'), *spelt])}{query}"


def _with_bytes(stored: str) -> str:
    """A document spells out those bytes of a file's name that are no UTF-8."""
    return _ESCAPED_BYTE.sub(lambda byte: chr(0xDC00 + int(byte[1], 16)), stored)


def _absolute(typed: str) -> str:
    return typed if is_url(typed) else os.path.abspath(user_path(typed))  # noqa: PTH100


def _exists(typed: str) -> bool:
    return os.path.exists(user_path(typed))  # noqa: PTH110 - Path's raises for a long URL.
