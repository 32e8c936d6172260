"""A page as it is stored and searched. docs/reference/documents.md describes each field."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha1
from typing import Any, Self
from uuid import NAMESPACE_URL

from indexer.document.capture import Origin
from indexer.document.field_style import FieldStyle, canonical_uuid
from indexer.document.languages import field_suffix
from indexer.document.vectors import VectorSpace, unit_vector

FORMAT_VERSION = 2
"""Of new indexes, collections and exports. Older ones keep theirs, and take the later fields."""

LATER_FIELDS: dict[str, type] = {"truncated": bool}
"""Those that version 1 lacks. Each has one name everywhere, and is not stored while it is empty."""
SET_ASIDE = "warcdex_"
"""Before the name of a later field that is kept in `extra`, in a file with no column for it."""

Flat = dict[str, Any]
"""A document with plain `title`, `body` and so on, as warcdex.proto names its fields."""

FLAT_FIELDS: dict[str, Callable[[], Any]] = {
    **dict.fromkeys(("uuid", "warc_record_id", "warc_trec_id", "warc_target_uri"), str),
    **dict.fromkeys(("warc_target_hostname", "warc_target_path", "warc_target_query_string"), str),
    **dict.fromkeys(("content_type", "date", "warc_date", "lang", "title", "meta_desc"), str),
    **dict.fromkeys(("body", "full_body", "source_file", "content_hash", "page_type"), str),
    **dict.fromkeys(("redirect_target", "embedding_model", "entity_model"), str),
    **dict.fromkeys(("meta_keywords", "headings", "anchor_texts", "categories"), list),
    **dict.fromkeys(("embedding", "entities"), list),
    **dict.fromkeys(("body_length", "source_offset", "source_skip"), int),
    **dict.fromkeys(("spam_rank", "page_rank", "revision_id"), lambda: None),
    "extra": dict,
    **LATER_FIELDS,
}
"""Each with what makes its value where a document lacks it."""

TEXTS = ("title", "meta_desc", "headings", "body", "full_body", "anchor_texts")
"""Each is stored in a field for its language."""
ENTITY_TYPES = ("PERSON", "ORGANIZATION", "LOCATION", "OTHER")

_NAMESPACE = NAMESPACE_URL.bytes
_LANGUAGE_ENDING = re.compile(r"(?<=_lang)[._]\w+$")
_WITHOUT_ATTRIBUTE = {"body_length", *(f"source_{part}" for part in Origin._fields)}
# By stored name: the attribute, and the types that its value may have.
_RESTORED: dict[str, tuple[str, type | tuple[type, ...]]] = {
    "warc_record_id": ("record_id", str),
    "warc_trec_id": ("trec_id", str),
    "warc_target_uri": ("url", str),
    "warc_target_hostname": ("hostname", str),
    "warc_target_path": ("path", str),
    "warc_target_query_string": ("query_string", str),
    "title_lang": ("title", str),
    "meta_desc_lang": ("description", str),
    "meta_keywords": ("keywords", list),
    "headings_lang": ("headings", list),
    "body_lang": ("body", str),
    "full_body_lang": ("full_body", str),
    "anchor_texts_lang": ("anchor_texts", list),
    "page_rank": ("page_rank", (int, float)),
    "categories": ("categories", list),
    "extra": ("extra", dict),
    **{name: (name, int) for name in ("spam_rank", "revision_id")},
    **{name: (name, str) for name in ("uuid", "lang", "content_type", "content_hash")},
    **{name: (name, str) for name in ("date", "warc_date", "page_type", "redirect_target")},
}


def are_entities(value: object) -> bool:
    return isinstance(value, list) and all(
        isinstance(each, dict)
        and each.keys() == {"text", "type"}
        and isinstance(each["text"], str)
        and each["type"] in ENTITY_TYPES
        for each in value
    )


def _take_enriched(added: dict[str, Any]) -> dict[str, Any]:
    """A user's own field of such a name, in another shape, stays among the added ones."""
    values = {}
    if are_entities(added.get("entities")):
        values["entities"] = added.pop("entities")
    if isinstance(added.get("entity_model"), str):
        values["entity_model"] = added.pop("entity_model")
    if isinstance(added.get("embedding_model"), str) and "embedding" in added:
        with suppress(TypeError, ValueError):
            values["embedding"] = unit_vector(added["embedding"])
            values["embedding_model"] = added.pop("embedding_model")
            del added["embedding"]
    return values


def _take_later(fields: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A value that warcdex never writes, such as "yes" or false, is a user's own and stays."""
    values = {}
    for name, kind in LATER_FIELDS.items():
        value = fields.get(prefix + name)
        has_odd_items = isinstance(value, list) and not all(isinstance(v, str) for v in value)
        if value and isinstance(value, kind) and not has_odd_items:
            values[name] = fields.pop(prefix + name)
    return values


def _stored_origin(fields: dict[str, Any]) -> Origin | None:
    parts = []
    for part in Origin._fields:
        empty = FLAT_FIELDS[name := f"source_{part}"]()
        parts.append(fields.get(name) or empty)
        if not isinstance(parts[-1], type(empty)):
            raise ValueError(f"its {name} is of the wrong type")
    return Origin(*parts) if parts[0] else None


def uuid_bytes(name: bytes) -> bytes:
    """As uuid5(NAMESPACE_URL, name) gives them, at a third of the cost."""
    digest = bytearray(sha1(_NAMESPACE + name).digest()[:16])
    digest[6] = digest[6] & 0x0F | 0x50
    digest[8] = digest[8] & 0x3F | 0x80
    return bytes(digest)


def webis_uuid(prefix: str, page_id: str) -> str:
    text = uuid_bytes(f"{prefix}:{page_id}".encode()).hex()
    return f"{text[:8]}-{text[8:12]}-{text[12:16]}-{text[16:20]}-{text[20:]}"


@dataclass(slots=True, kw_only=True)
class Document:
    id: str
    uuid: str
    url: str
    origin: Origin
    record_id: str = ""
    trec_id: str = ""
    hostname: str = ""
    path: str = ""
    query_string: str = ""
    content_type: str = ""
    date: str = ""
    warc_date: str = ""
    lang: str = "unknown"
    title: str = ""
    description: str = ""
    keywords: list[str] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    body: str = ""
    full_body: str = ""
    truncated: bool = False
    """Whether text is known to be missing."""
    content_hash: str = ""
    anchor_texts: list[str] = field(default_factory=list)
    spam_rank: int | None = None
    page_rank: float | None = None
    page_type: str = ""
    categories: list[str] = field(default_factory=list)
    redirect_target: str = ""
    revision_id: int | None = None
    embedding: list[float] = field(default_factory=list)
    embedding_model: str = ""
    entities: list[dict[str, str]] = field(default_factory=list)
    entity_model: str = ""
    extra: dict[str, Any] = field(default_factory=dict)
    first_origin: Origin | None = None
    """Where a document from an export was first read. It is stored in place of `origin`."""

    @classmethod
    def from_fields(cls, fields: dict[str, Any], origin: Origin) -> Self:
        """Undoes `fields`, in either style. What users have added to a line goes to `extra`."""
        values: dict[str, Any] = {"url": "", "extra": {}}
        added = {}
        for stored, value in fields.items():
            name, kind = _RESTORED.get(_LANGUAGE_ENDING.sub("", stored), ("", object))
            if value is None or stored in _WITHOUT_ATTRIBUTE:
                continue
            if not isinstance(value, kind):
                raise ValueError(f"its {stored} is of the wrong type")
            if name:
                values[name] = value
            else:
                added[stored.replace(".", "_")] = value
        if not values.get("uuid"):
            raise ValueError("it has no uuid")
        extra = dict(values["extra"])
        values |= _take_enriched(added) | _take_later(extra, SET_ASIDE) | _take_later(added)
        values |= {"uuid": canonical_uuid(values["uuid"]), "extra": extra | added}
        page_id = values.get("trec_id") or values.get("record_id") or values["uuid"]
        return cls(id=page_id, origin=origin, first_origin=_stored_origin(fields), **values)

    @classmethod
    def from_flat(cls, flat: Flat, origin: Origin) -> Self:
        stored = {f"{name}_lang" if name in TEXTS else name: each for name, each in flat.items()}
        return cls.from_fields(stored, origin)

    @property
    def vector_space(self) -> VectorSpace | None:
        return VectorSpace(self.embedding_model, len(self.embedding)) if self.embedding else None

    def flat(self) -> Flat:
        return {name.partition("_lang.")[0]: value for name, value in self.fields().items()}

    def fields(self, style: FieldStyle = FieldStyle.DOT) -> dict[str, object]:
        """The document under its stored names, without what is empty."""
        ending = style.ending(field_suffix(self.lang))
        source = self.first_origin or self.origin
        stored: dict[str, object] = {
            "uuid": style.uuid(self.uuid),
            "warc_record_id": self.record_id,
            "warc_trec_id": self.trec_id,
            "warc_target_uri": self.url,
            "warc_target_hostname": self.hostname,
            "warc_target_path": self.path,
            "warc_target_query_string": self.query_string,
            "content_type": self.content_type,
            "date": self.date,
            "warc_date": self.warc_date,
            "lang": self.lang,
            f"title_lang{ending}": self.title,
            f"meta_desc_lang{ending}": self.description,
            "meta_keywords": self.keywords,
            f"headings_lang{ending}": self.headings,
            f"body_lang{ending}": self.body,
            "body_length": len(self.body),
            f"full_body_lang{ending}": self.full_body,
            f"anchor_texts_lang{ending}": self.anchor_texts,
            "spam_rank": self.spam_rank,
            "page_rank": self.page_rank,
            "source_file": source.file,
            "source_offset": source.offset,
            "source_skip": source.skip or None,
            "content_hash": self.content_hash,
            "page_type": self.page_type,
            "categories": self.categories,
            "redirect_target": self.redirect_target,
            "revision_id": self.revision_id,
            "embedding": self.embedding,
            "embedding_model": self.embedding_model,
            "entities": self.entities,
            "entity_model": self.entity_model,
            "extra": self.extra,
            "truncated": self.truncated or None,
        }
        return {name: value for name, value in stored.items() if value or value == 0}
