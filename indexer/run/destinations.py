"""The table of destinations: which one settings name, and how a run folder stores it."""

from dataclasses import MISSING, fields
from typing import Any

from indexer.common.errors import SetupError
from indexer.common.settings import is_given
from indexer.postings.destination import PostingsDestination
from indexer.sinks.destination import Destination, NamedDestination
from indexer.sinks.elasticsearch.destination import IndexDestination
from indexer.sinks.files.destination import ExportDestination
from indexer.sinks.kafka.destination import TopicDestination
from indexer.sinks.links import LinksDestination
from indexer.sinks.solr.destination import SolrDestination

# Those of `warcdex index`. The first is meant where the settings name none.
NAMED: tuple[type[NamedDestination], ...] = (
    IndexDestination,
    SolrDestination,
    TopicDestination,
)
# Each has a command of its own.
FOLDERS: tuple[type[Destination], ...] = (ExportDestination, LinksDestination, PostingsDestination)

# Version 1 of the run folder stored no kind, and two names of its own.
_KINDS_OF_VERSION_1 = {
    frozenset({"es", "index", "id_from"}): "elasticsearch",
    frozenset({"solr", "collection"}): "solr",
    frozenset({"brokers", "topic"}): "kafka",
    frozenset({"to", "format", "compression"}): "export",
    frozenset({"to", "analysis"}): "postings",
}
_NAMES_OF_VERSION_1 = {"collection": "index", "brokers": "kafka"}


def named_destination(**settings: Any) -> NamedDestination:
    """`settings` may be those of any of them. One that is at its default counts as not given."""
    defaults = {name: default for kind in NAMED for name, default in _defaults(kind).items()}
    for name in settings.keys() - defaults.keys():
        raise TypeError(f"No destination has the setting {name!r}.")
    given = {name: value for name, value in settings.items() if is_given(value, defaults[name])}
    chosen = [kind for kind in NAMED if kind.chosen_by in given]
    if len(chosen) > 1:
        first, second = (kind.chosen_by for kind in chosen[:2])
        raise SetupError(f"A run has one destination. Leave out `{first}` or `{second}`.")
    kind = (chosen or NAMED)[0]
    destination = kind(**{name: given[name] for name in given.keys() & _defaults(kind)})
    for name in sorted(given.keys() - _defaults(kind)):
        owner = next(other for other in NAMED if name in _defaults(other))
        said = "An account or a CA" if name == "security" else f"`{name}`"
        raise SetupError(
            f"{said} has no meaning for {destination}. It goes with `{owner.chosen_by}`."
        )
    return destination


def _defaults(kind: type[Destination]) -> dict[str, Any]:
    return {
        each.name: each.default if each.default_factory is MISSING else each.default_factory()
        for each in fields(kind)
    }


def stored_form(destination: Destination) -> dict[str, Any]:
    return {"kind": destination.kind, **destination.stored()}


def destination_from(stored: dict[str, Any]) -> Destination:
    if "kind" not in stored:
        renamed = {_NAMES_OF_VERSION_1.get(name, name): value for name, value in stored.items()}
        stored = renamed | {"kind": _KINDS_OF_VERSION_1[frozenset(stored)]}
    kinds: dict[str, type[Destination]] = {kind.kind: kind for kind in (*NAMED, *FOLDERS)}
    if stored["kind"] not in kinds:
        raise SetupError(
            f"This run filled a destination of the kind {stored['kind']}. Upgrade warcdex."
        )
    return kinds[stored["kind"]](**{name: v for name, v in stored.items() if name != "kind"})
