"""Links to a replay tool, such as pywb, which shows a capture with its images and scripts."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote

from indexer.common.errors import SetupError
from indexer.search.web.display import web_link

_PLACEHOLDER = re.compile(r"\{[^{}]*\}|[{}]")
_TIMESTAMP, _URL = "{timestamp}", "{url}"
# Before any placeholder, so that no crawled address can choose the host.
_SERVER = re.compile(r"https?://([^/?#{}\\\s]+)[/?#]", re.IGNORECASE)
_EXAMPLE = "Give one such as http://localhost:8080/coll/{timestamp}/{url}."


@dataclass(frozen=True)
class Replay:
    template: str

    def __post_init__(self) -> None:
        server = _SERVER.match(self.template)
        found = set(_PLACEHOLDER.findall(self.template))
        if not server or not web_link(server[0]):
            raise SetupError(f"`replay` must begin with http:// or https:// and a host. {_EXAMPLE}")
        if "@" in server[1]:
            raise SetupError("`replay` has an account in it, which every visitor would see.")
        if found != {_TIMESTAMP, _URL}:
            raise SetupError(
                f"`replay` must have {_TIMESTAMP} and {_URL}, and no other braces. {_EXAMPLE}"
            )

    def link(self, url: str, date: str | None) -> str | None:
        """None for a document without a web address or a date."""
        address, moment = web_link(url), timestamp(date)
        if not (address and moment):
            return None
        address = address.partition("#")[0]
        # In a path, replay tools want the address as it is. As a parameter it must be escaped.
        if re.search("[?#]", self.template.partition(_URL)[0]):
            address = quote(address, safe="")
        return self.template.replace(_TIMESTAMP, moment).replace(_URL, address)


def timestamp(date: str | None) -> str | None:
    """The 14 digits by which archives name a time in UTC."""
    try:
        moment = datetime.fromisoformat(date or "")
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
    return f"{moment.year:04}{moment:%m%d%H%M%S}"
