"""Counting, taking down, listing and lifting, on all that a name stands for."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from elasticsearch import AuthorizationException

from indexer.common.errors import SetupError, SinkError, WarcdexError
from indexer.common.takedowns import Rule, Takedowns
from indexer.servers.removal.holder import Holder
from indexer.servers.removal.places import Named
from indexer.servers.solr.server import SolrError

_EXAMPLES = 5
_ROUNDS = 3


class Found(NamedTuple):
    indexes: list[str]
    documents: int
    examples: list[str]
    """Some of their addresses."""


def find_covered(named: Named, rules: Sequence[Rule]) -> Found:
    takedowns, count = Takedowns(rules), 0
    examples: list[str] = []
    with named.holders() as holders:
        for holder in holders:
            # A dry run needs no account that may change anything.
            with suppress(AuthorizationException, SolrError):
                holder.refresh()
            for page in holder.covered(takedowns):
                count += 1
                if len(examples) < _EXAMPLES and page.url not in examples:
                    examples.append(page.url)
        return Found([holder.name for holder in holders], count, examples)


def take_down(named: Named, rules: Sequence[Rule], reason: str = "") -> tuple[int, int]:
    """Returns the number of documents that it has deleted, and of those that keep arriving."""
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    takedowns = Takedowns(rule._replace(date=now, reason=reason) for rule in rules)
    names, deleted = _store(named, takedowns), 0
    try:
        # Meanwhile a migration or `finalize` may give the name to another index.
        for rounds_left in reversed(range(_ROUNDS)):
            named.await_migrations()
            try:
                with named.holders() as holders:
                    deleted += sum(holder.sweep(takedowns) for holder in holders)
            except SinkError:
                if not rounds_left:
                    raise
            named.await_migrations()
            before, names = names, _store(named, takedowns)
            if not (left := find_covered(named, rules).documents) and names == before:
                break
    except WarcdexError as error:
        raise SinkError(
            f"{error} The takedown is stored, but its pages may still be there. The same command "
            "finishes it."
        ) from None
    return deleted, left


def listed_rules(named: Named) -> list[tuple[Rule, list[str]]]:
    """Oldest first, each with the indexes that have it."""
    found: dict[str, tuple[Rule, list[str]]] = {}
    with named.holders() as holders:
        for holder in holders:
            for rule in holder.rules():
                found.setdefault(rule.name, (rule, []))[1].append(holder.name)
    return sorted(found.values(), key=lambda pair: pair[0].date)


def rules_to_lift(named: Named, rules: Sequence[Rule]) -> tuple[list[Rule], list[Rule]]:
    """As they are stored, and those of the others that would keep their pages out all the same."""
    held, wanted = Takedowns(rule for rule, _ in listed_rules(named)), Takedowns(rules)
    wider = [
        other
        for other in held.without(wanted)
        if any(Takedowns([other]).covers(rule.value) for rule in rules)
    ]
    for rule in wanted.without(held):
        hint = f" It falls under the rule for the {wider[0]}." if wider else ""
        raise SetupError(f"There is no rule for the {rule}.{hint} `list` shows them all.")
    return [held.rules[name] for name in wanted.rules], wider


def lift(named: Named, rules: Sequence[Rule]) -> None:
    # Twice, as a migration that has just read the rules would hand them on.
    for _ in range(2):
        with named.holders() as holders:
            for holder in holders:
                held = holder.rules().names
                holder.change(lifted=[rule for rule in rules if rule.name in held])
        named.await_migrations()


def _store(named: Named, takedowns: Takedowns) -> list[str]:
    """Returns the names of the indexes."""
    with named.holders() as holders:
        for holder in holders:
            holder.change(_news(holder, takedowns))
        return [holder.name for holder in holders]


def _news(holder: Holder, takedowns: Takedowns) -> list[Rule]:
    """A rule that is given again keeps its date, and its reason unless there is a new one."""
    held, news = holder.rules().rules, []
    for rule in takedowns:
        if (old := held.get(rule.name)) is None:
            news.append(rule)
        elif rule.reason not in ("", old.reason):
            news.append(old._replace(reason=rule.reason))
    return news
