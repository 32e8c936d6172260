"""The documents on a server that have the payloads of revisits."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from indexer.common.parts import in_parts
from indexer.document.document import Document
from indexer.document.restoring import restored
from indexer.sinks.store import LENGTH, PAGE, Fields, Filter, Store, Stored, in_loads
from indexer.sinks.upkeep import Wanted

logger = logging.getLogger(__name__)

_RECORD, _URL, _DIGEST, _DATE = "warc_record_id", "warc_target_uri", "payload_digest", "warc_date"
_NAMES = (_RECORD, _URL, _DIGEST, _DATE, LENGTH)
_NO_REVISITS, _REVISITS = Filter({}, lacking="revisit_of"), Filter({}, having="revisit_of")
_WANTED_A_REQUEST = 1000
# Each date can take three of the 1,024 clauses that a query may have.
_DATES_A_REQUEST = 250
_LONGEST_TERM = 8191

Open = dict[int, Wanted]
Found = dict[int, Fields]
"""Both by the place in the list."""


def originals_in(store: Store, wanted: Sequence[Wanted]) -> Iterator[Document | None]:
    for part in in_parts(map(_as_stored, wanted), _WANTED_A_REQUEST):
        found = _choose(store, dict(enumerate(part)))
        for load in in_loads((one, one) for one in map(found.get, range(len(part)))):
            uuids = sorted({one["uuid"] for one in load if one})
            held = {one.uuid: one for one in store.whole(uuids)} if uuids else {}
            for one in load:
                stored = held.get(one["uuid"]) if one else None
                # Under `id_from=url`, another capture may have taken its place since the refresh.
                yield _document(stored) if one and stored and _is_same(one, stored) else None


def _choose(store: Store, left: Open) -> Found:
    found: Found = {}
    ways: tuple[Callable[[Store, Filter, Open], Found], ...] = (
        partial(_by_value, _RECORD, "record_id"),
        _by_address_and_digest,
        partial(_by_value, _DIGEST, "digest"),
        _by_address_and_date,
    )
    for way in ways:
        for kind in (_NO_REVISITS, _REVISITS):
            found |= way(store, kind, left)
            left = {place: one for place, one in left.items() if place not in found}
    return found


def _by_value(name: str, attribute: str, store: Store, kind: Filter, left: Open) -> Found:
    """The earliest for each. A value that is found is not asked for again, whatever its count."""
    values = {getattr(one, attribute) for one in left.values()} - {""}
    earliest: dict[str, Fields] = {}
    while values:
        page = list(store.find(kind._replace(among={name: values}), _NAMES, earliest_first=True))
        new = {one[name]: one for one in reversed(page) if one[name] in values}
        earliest |= new
        values = values - new.keys() if new and len(page) == PAGE else set()
    chosen = {place: earliest.get(getattr(one, attribute)) for place, one in left.items()}
    return {place: one for place, one in chosen.items() if one}


def _by_address_and_digest(store: Store, kind: Filter, left: Open) -> Found:
    keys = {place: (one.url, one.digest) for place, one in left.items() if one.url and one.digest}
    found: Found = {}
    for place, one in _pairs(store, kind, _DIGEST, keys):
        limit = left[place].date or left[place].before
        if place not in found or _is_nearer(one, found[place], limit):
            found[place] = one
    return found


def _is_nearer(one: Fields, other: Fields, limit: str) -> bool:
    """The latest that is not after the limit is best, and without such a one the earliest."""
    date, other_date = str(one.get(_DATE, "")), str(other.get(_DATE, ""))
    return date > other_date if max(date, other_date) <= limit else date < other_date


def _by_address_and_date(store: Store, kind: Filter, left: Open) -> Found:
    keys = ((place, (one.url, one.date)) for place, one in left.items() if one.url and one.date)
    found: Found = {}
    for part in in_parts(keys, _DATES_A_REQUEST):
        for place, one in _pairs(store, kind, _DATE, dict(part)):
            if not _contradict(left[place].digest, one.get(_DIGEST, "")):
                found.setdefault(place, one)
    return found


def _pairs(
    store: Store, kind: Filter, name: str, keys: dict[int, tuple[str, str]]
) -> Iterator[tuple[int, Fields]]:
    """Each place with each document that has its address, and its value in this field."""
    places = defaultdict(list)
    for place, key in keys.items():
        places[key].append(place)
    among: dict[str, Collection[str]] = {
        _URL: {url for url, _ in places},
        name: {value for _, value in places},
    }
    for one in store.find(kind._replace(among=among), _NAMES) if places else ():
        yield from ((place, one) for place in places.get((one[_URL], one.get(name, "")), ()))


def _contradict(digest: str, other: str) -> bool:
    """One value in base32 and in hexadecimal has two lengths, so those say nothing."""
    digest, other = digest.lower(), other.lower()
    is_comparable = digest.rpartition(":")[0] == other.rpartition(":")[0]
    return is_comparable and len(digest) == len(other) and digest != other


def _is_same(found: Fields, stored: Stored) -> bool:
    return all(stored.fields.get(name) == found[name] for name in found.keys() & {_RECORD, _DIGEST})


def _document(stored: Stored) -> Document | None:
    try:
        # A copy, since several revisits may get it.
        return replace(restored(deepcopy(stored.fields), stored.origin), first_origin=None)
    except ValueError as error:
        logger.warning("The document %s cannot serve as an original: %s.", stored.uuid, error)
        return None


def _as_stored(wanted: Wanted) -> Wanted:
    """Without the values that no document can be found by."""
    record_id, url, date, digest, before = wanted
    return Wanted(_term(record_id), _term(url), _second(date), _term(digest), _second(before))


def _term(value: str) -> str:
    is_text = value.isascii() or value == value.encode(errors="ignore").decode()
    return value if is_text and len(value) <= _LONGEST_TERM and "\n" not in value else ""


def _second(date: str) -> str:
    try:
        time = datetime.fromisoformat(date)
        time = time.astimezone(UTC) if time.tzinfo else time
    except (ValueError, OverflowError):
        return ""
    return f"{time.replace(tzinfo=None).isoformat(timespec='seconds')}Z"
