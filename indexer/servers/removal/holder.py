"""An index or a collection, as takedowns see it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from indexer.common.errors import SetupError
from indexer.common.parts import in_parts
from indexer.common.takedowns import Rule, Takedowns
from indexer.servers.removal.candidates import Candidates, candidates_of

PAGES_A_REQUEST = 1000
# A query may have 1,024 clauses, and a rule takes up to ten.
_RULES_A_QUERY = 50
_STORED_VERSION = 1


class Page(NamedTuple):
    id: str
    url: str
    version: int | None = None
    routing: str | None = None


class Holder(ABC):
    name: str
    """Never an alias."""

    @abstractmethod
    def rules(self) -> Takedowns:
        """As they are now."""

    @abstractmethod
    def change(self, added: Sequence[Rule] = (), lifted: Sequence[Rule] = ()) -> None:
        """All or nothing, and without losing what another call changes at the same time."""

    @abstractmethod
    def refresh(self) -> None:
        """Lets searches see all that was written and deleted."""

    @abstractmethod
    def pages(self, wanted: Sequence[Candidates]) -> Iterator[Page]:
        """Also those with an address and no host. An answer from a part of it is an error."""

    @abstractmethod
    def delete(self, pages: Sequence[Page]) -> None: ...

    def covered(self, takedowns: Takedowns) -> Iterator[Page]:
        seen: set[tuple[str, str | None]] = set()
        for rules in in_parts(takedowns, _RULES_A_QUERY):
            for page in self.pages(list(map(candidates_of, rules))):
                if (page.id, page.routing) not in seen and takedowns.covers(page.url):
                    if len(takedowns) > _RULES_A_QUERY:  # Only then can it come again.
                        seen.add((page.id, page.routing))
                    yield page

    def sweep(self, takedowns: Takedowns) -> int:
        """Deletes the pages that they cover, and returns their number."""
        if not takedowns:
            return 0
        self.refresh()
        count = 0
        for pages in in_parts(self.covered(takedowns), PAGES_A_REQUEST):
            self.delete(pages)
            count += len(pages)
        if count:
            self.refresh()
        return count


def stored_form(**content: object) -> dict[str, object]:
    return {"version": _STORED_VERSION, **content}


def rules_in(stored: dict[str, Any]) -> list[Rule]:
    """To pass over rules that we cannot read would bring their pages back."""
    if stored["version"] > _STORED_VERSION:
        raise SetupError("The takedown rules are from a newer warcdex. Upgrade warcdex.")
    return [Rule(*row) for row in stored["rules"]]
