"""Finds documents by their names, in the same way on every kind of server."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from indexer.common.errors import SetupError
from indexer.common.web_addresses import SCHEME, address_key
from indexer.document.capture import Origin
from indexer.document.document import Document
from indexer.document.field_style import FieldStyle, canonical_uuid
from indexer.document.restoring import restored
from indexer.extract.address import split_address
from indexer.extract.text import storable
from indexer.search.holdings.moments import Period
from indexer.search.queries.filters import HasId
from indexer.sources.revisits import normal_digest

LONGEST_KEYWORD = 8191
"""The servers keep a longer value, but cannot find it as a whole."""
PAGE = 2000
URL = "warc_target_uri"
HOST, PATH, QUERY = "warc_target_hostname", "warc_target_path", "warc_target_query_string"
LISTED = (
    *("uuid", "warc_date", "date", URL, "title_lang*", "content_type", "collection"),
    *("revisit_of", "payload_digest", "content_hash"),
)

_MOST_ORIGINALS = 10

Stored = dict[str, Any]
Wanted = Mapping[str, Sequence[str]]
"""Documents with one of the values in each of the fields. An empty one is the field's absence."""


@dataclass(frozen=True)
class Captured:
    """What a list of captures says of one. A value that the document lacks is empty."""

    uuid: str
    warc_date: str
    """Or its `date`, where there is none."""
    url: str
    title: str
    content_type: str
    collection: str
    revisit_of: str
    payload_digest: str
    content_hash: str


class Holdings(ABC):
    """Threads may share it. Use it in a `with` block."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> Self:
        return self

    @abstractmethod
    def __exit__(self, *_: object) -> None: ...

    @abstractmethod
    def _check(self) -> None:
        """Refuses an index that is missing or foreign."""

    @abstractmethod
    def _stored(
        self, any_of: Sequence[Wanted], fields: Sequence[str] | None, page: int
    ) -> Iterator[Stored]:
        """By UUID, with all fields unless some are named. It may give more for a very long value.

        After the last, it raises if a part of the index did not answer.
        """

    def captures(self, url: str) -> list[Captured]:
        """Oldest first."""
        self._check()
        return self._captures(storable(url).strip())

    def find(self, reference: str, at: str | None = None) -> Document | None:
        """By UUID, TREC id, record id or address. It comes without its vector.

        Of several, it is the newest, or the newest within `at`, or the nearest to that.
        """
        period, reference = Period.typed(at) if at else None, storable(reference).strip()
        self._check()
        if not reference:
            return None
        is_address = SCHEME.match(reference)
        if not is_address and (document := self._by_uuid(reference)):
            return document
        ways = (self._captures, self._by_id) if is_address else (self._by_id, self._captures)
        for way in ways:
            if found := way(reference):
                return self._by_uuid(chosen(found, period).uuid)
        return None

    def originals(self, revisit: Document) -> Iterator[Document]:
        """Documents whose records hold the payload of a revisit, its own original first."""
        named = self._by_uuid(revisit.revisit_of)
        if named and not named.revisit_of and _has_payload_of(revisit, named):
            yield named
        if revisit.payload_digest:
            same = {"payload_digest": [revisit.payload_digest], "revisit_of": [""]}
            found = self._stored([same], ["uuid", "payload_digest"], _MOST_ORIGINALS)
            for _, one in zip(range(_MOST_ORIGINALS), found, strict=False):
                is_other = canonical_uuid(one["uuid"]) != revisit.revisit_of
                is_same = one.get("payload_digest") == revisit.payload_digest
                if is_other and is_same and (other := self._by_uuid(one["uuid"])):
                    yield other

    def _by_uuid(self, typed: str) -> Document | None:
        uuid = canonical_uuid(typed)
        if not 0 < len(uuid) <= LONGEST_KEYWORD:
            return None
        wanted = {"uuid": [style.uuid(uuid) for style in FieldStyle]}
        for stored in self._stored([wanted], None, 1):
            return self.document_of(stored)
        return None

    def document_of(self, fields: Stored) -> Document:
        stored = dict(fields)
        model = stored.pop("embedding_model", "") if "embedding" not in stored else ""
        try:
            document = restored(stored, Origin("", 0))
        except ValueError as error:
            raise SetupError(
                f"The document {stored.get('uuid')} in '{self.name}' is not as warcdex writes "
                f"one: {error}."
            ) from None
        document.origin, document.embedding_model = document.source, model
        return document

    def _by_id(self, typed: str) -> list[Captured]:
        if len(typed) > LONGEST_KEYWORD // 2:
            return []
        record_ids = HasId(typed).record_ids
        return self._listed([{"warc_trec_id": [typed]}, {"warc_record_id": record_ids}])

    def _captures(self, url: str) -> list[Captured]:
        if not url:
            return []
        host, path, query = split_address(url if SCHEME.match(url) else f"http://{url}")
        host, key = host.removeprefix("www."), address_key(url)
        wanted = [{HOST: [host, f"www.{host}"], PATH: [path], QUERY: [query]}]
        if len(url) <= LONGEST_KEYWORD // 2:
            # An enricher may have changed the parts, but never the address itself.
            usual = (f"{s}://{www}{key}" for s in ("http", "https") for www in ("", "www."))
            wanted.append({URL: [url, *usual]})
        return [one for one in self._listed(wanted) if one.url and address_key(one.url) == key]

    def _listed(self, any_of: Sequence[Wanted]) -> list[Captured]:
        # Several indexes behind one name may hold the same document.
        found = {one.uuid: one for one in map(_captured, self._stored(any_of, LISTED, PAGE))}
        return sorted(found.values(), key=_in_time)


def chosen(captures: Sequence[Captured], period: Period | None) -> Captured:
    """They come oldest first."""
    if period is None:
        return captures[-1]
    return min(reversed(captures), key=lambda one: period.distance(one.warc_date))


def _has_payload_of(revisit: Document, named: Document) -> bool:
    """Under `id_from=url`, the original's id passes to each later version of its page."""
    if Origin.from_text(revisit.revisit_source) == named.source:
        return True
    if revisit.payload_digest and named.payload_digest:
        return normal_digest(revisit.payload_digest) == normal_digest(named.payload_digest)
    return revisit.content_hash == named.content_hash


def _in_time(one: Captured) -> tuple[datetime, bool, str]:
    """Within one second, an original comes before its revisits."""
    period = Period.of(one.warc_date)
    return period.first if period else datetime.min, bool(one.revisit_of), one.uuid


def _captured(stored: Stored) -> Captured:
    def text(name: str) -> str:
        value = stored.get(name)
        return value if isinstance(value, str) else ""

    return Captured(
        uuid=canonical_uuid(text("uuid")),
        warc_date=text("warc_date") or text("date"),
        url=text(URL),
        title=next((text(name) for name in stored if name.startswith("title_lang")), ""),
        content_type=text("content_type"),
        collection=text("collection"),
        revisit_of=canonical_uuid(text("revisit_of")),
        payload_digest=text("payload_digest"),
        content_hash=text("content_hash"),
    )
