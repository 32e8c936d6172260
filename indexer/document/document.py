"""A page as it is stored and searched. docs/documents.md describes each field."""

from dataclasses import dataclass, field
from hashlib import sha1
from uuid import NAMESPACE_URL

from indexer.document.capture import Origin
from indexer.document.field_style import FieldStyle
from indexer.document.languages import field_suffix

FORMAT_VERSION = 1
"""Of the stored document, in indexes and exports alike. It fixes `content_hash`'s algorithm."""

_NAMESPACE = NAMESPACE_URL.bytes


def webis_uuid(prefix: str, page_id: str) -> str:
    """As uuid5(NAMESPACE_URL, "PREFIX:ID") gives it, at a third of the cost."""
    text = sha1(_NAMESPACE + f"{prefix}:{page_id}".encode()).hexdigest()
    variant = "89ab"[int(text[16], 16) & 3]
    return f"{text[:8]}-{text[8:12]}-5{text[13:16]}-{variant}{text[17:20]}-{text[20:32]}"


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
    content_hash: str = ""
    anchor_texts: list[str] = field(default_factory=list)
    spam_rank: int | None = None
    page_rank: float | None = None

    def fields(self, style: FieldStyle = FieldStyle.DOT) -> dict[str, object]:
        """The document under its stored names, without what is empty."""
        ending = style.ending(field_suffix(self.lang))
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
            "source_file": self.origin.file,
            "source_offset": self.origin.offset,
            "source_skip": self.origin.skip or None,
            "content_hash": self.content_hash,
        }
        return {name: value for name, value in stored.items() if value or value == 0}
