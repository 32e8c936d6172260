"""How inputs are reached and read."""

from dataclasses import dataclass
from typing import Any

from indexer.common.settings import OnePath, setting


@dataclass(frozen=True, kw_only=True)
class RemoteOptions:
    SECTION = "Remote inputs"

    base_url: str | None = setting(None, "URL", "The inputs are lists of paths below this address.")
    cache_dir: OnePath | None = setting(None, "DIR", "Keep downloaded archives here.", kept=True)
    max_downloads: int | None = setting(
        None, "N", "The most connections for downloads.", least=1, usual="8"
    )


def _column(content: str) -> Any:
    return setting(None, "NAME", f"A table's column of {content}, by name or number.", shapes=True)


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    SECTION = "Tables"

    id_column: str | None = _column("ids")
    text_column: str | None = _column("texts")
    title_column: str | None = _column("titles")
    url_column: str | None = _column("addresses")
