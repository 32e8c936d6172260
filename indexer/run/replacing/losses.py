"""What finished work would lose if it were done again with other settings."""

from collections.abc import Iterator
from typing import Any

from indexer.extract.selection import USUAL_PAGE_TYPES
from indexer.signals.kinds import Kind

Settings = dict[str, Any]

_SIGNALS = {Kind.SPAM: "spam ranks", Kind.PAGE_RANK: "page ranks", Kind.ANCHORS: "anchor texts"}
_ENRICHED = {"embedding": "vectors", "entities": "entities"}


def lost_values(earlier: Settings, now: Settings) -> Iterator[str]:
    """Of documents that stay. Other side files or another model replace values, and lose none."""
    for kind, signals in _SIGNALS.items():
        # By their keys, which change with their content, and by their names where those are known.
        listings = [kind.value, *({f"{kind} files"} & earlier.keys())]
        if any(set(now.get(each, ())) < set(earlier.get(each, ())) for each in listings):
            yield f"{'some' if now.get(kind) else 'its'} {signals} (`{kind}`)"
    if earlier.get("near_duplicates") and not now.get("near_duplicates"):
        yield "its groups of near copies (`near_duplicates`)"
    if earlier.get("collection") and not now.get("collection"):
        yield f"the name of its collection (`collection={earlier['collection']}`)"
    staying = {name for name, _ in now.get("enrich", ())}
    for name, _ in earlier.get("enrich", ()):
        if name not in staying:
            added = f"its {_ENRICHED[name]}" if name in _ENRICHED else "what an enricher added"
            yield f"{added} (`enrich={name}`)"


def lost_documents(earlier: Settings, now: Settings) -> Iterator[str]:
    """Where a shard's new output takes the place of all its earlier documents."""
    for name, is_narrower in _NARROWER.items():
        if is_narrower(earlier.get(name), now.get(name)):
            yield f"the pages that `{name}` now leaves out"
    if earlier.get("the PDF extra") and not now.get("the PDF extra"):
        yield "its PDFs (the extra pdf is not installed)"
    if earlier.get("the office extra") and not now.get("the office extra"):
        yield "its office documents (the extra office is not installed)"


def _allows_fewer(had: list[str] | None, has: list[str] | None) -> bool:
    return bool(has) and not (had and set(had) <= set(has or ()))


def _end_of(date: str) -> str:
    """2020 ends after 2020-12."""
    return f"{date}~"


_NARROWER: dict[str, Any] = {
    "include_url": _allows_fewer,
    "exclude_url": lambda had, has: not set(has or ()) <= set(had or ()),
    "since": lambda had, has: (has or "") > (had or ""),
    "until": lambda had, has: bool(has) and _end_of(has) < _end_of(had or ""),
    "languages": _allows_fewer,
    "no_revisits": lambda had, has: has and not had,
    "drop_near_duplicates": lambda had, has: has and not had,
    "page_types": lambda had, has: not {*(had or USUAL_PAGE_TYPES)} <= {*(has or USUAL_PAGE_TYPES)},
}
