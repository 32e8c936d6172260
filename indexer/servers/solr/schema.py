"""The fields of a collection, and the stamp that says whose it is."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self
from urllib.parse import quote, unquote
from xml.etree.ElementTree import Element, SubElement

from indexer.document.document import FIELDS, FORMAT_VERSION
from indexer.document.fields import Kind
from indexer.document.languages import UNKNOWN
from indexer.document.vectors import VectorSpace
from indexer.servers.solr.analyzers import Analyzer, analyzers
from indexer.servers.solr.fields import DATES, ENTITY_KEYS, ENTITY_NAMES, text_field

EMBEDDING = "embedding"
HOST, DOMAINS = "warc_target_hostname", "warc_target_hostname_domains"
ADDRESS_PARTS = (HOST, "warc_target_path", "warc_target_query_string")
"""Each is indexed whole, and as words in a second field."""
ADDRESS_WORDS = "address_words"

# A schema has no place for notes, so each is the default of a field that holds nothing.
_VERSION, _IDENTITY = "warcdex_format_version", "warcdex_identity"
_MODEL, _DIMENSIONS = "warcdex_embedding_model", "warcdex_embedding_dimensions"
STAMP_FIELDS = (_VERSION, _IDENTITY, _MODEL, _DIMENSIONS)

# Lucene refuses a document with a term of more than 32,766 bytes.
_LONGEST_TERM = "8191"
_SHORT = {"name": "length", "min": "1", "max": _LONGEST_TERM}
_MANY = {"multiValued": "true"}
_INDEXED_ONLY = {"stored": "false"}
_PLAIN_TYPES = {
    "string": {"class": "solr.StrField", "docValues": "true", "useDocValuesAsStored": "false"},
    "long": {"class": "solr.LongPointField", "docValues": "true"},
    "double": {"class": "solr.DoublePointField", "docValues": "true"},
    "boolean": {"class": "solr.BoolField", "docValues": "true"},
    "instant": {"class": "solr.DatePointField", "docValues": "true"},
    "stored": {"class": "solr.StrField", "indexed": "false", "docValues": "false"},
    "note": {"class": "solr.StrField", "indexed": "false", "docValues": "false", **_INDEXED_ONLY},
}
_KEYWORD = {
    "class": "solr.SortableTextField",
    "maxCharsForDocValues": _LONGEST_TERM,
    "useDocValuesAsStored": "false",
    "omitNorms": "true",
    "sortMissingLast": "true",
}
# As a graph, overlapping bigrams would make a phrase of every path through them.
_TEXT = {"class": "solr.TextField", "positionIncrementGap": "100", "enableGraphQueries": "false"}
_ADDRESS_WORD = {"name": "pattern", "pattern": r"[\p{L}\p{M}\p{N}]{1,255}", "group": "0"}
_PARENT_DOMAINS = {"name": "pathHierarchy", "delimiter": ".", "reverse": "true"}
_TYPES = {
    Kind.WORDS: f"text_{UNKNOWN}",
    Kind.KEYWORD: "keyword",
    Kind.CODE: "string",
    Kind.INTEGER: "long",
    Kind.FLOAT: "double",
    Kind.BOOL: "boolean",
    **dict.fromkeys((Kind.DATE, Kind.ENTITIES, Kind.OBJECT), "stored"),
}


class Stamp(NamedTuple):
    format_version: str
    identity: str
    vectors: VectorSpace | None

    @classmethod
    def read(cls, fields: Sequence[Mapping[str, Any]]) -> Self | None:
        """From the Schema API's list. None for other people's collections."""
        notes = {one["name"]: unquote(one["default"]) for one in fields if "default" in one}
        if _VERSION not in notes:
            return None
        vectors = VectorSpace(notes[_MODEL], int(notes[_DIMENSIONS])) if _MODEL in notes else None
        return cls(notes[_VERSION], notes.get(_IDENTITY, ""), vectors)


def words_field(part: str) -> str:
    return f"{part}_words"


def words_type(suffix: str) -> str:
    """No field has this type. It gives the terms for a query's loose words."""
    return f"words_{suffix}"


def build_schema(identity: str, with_extras: bool) -> Element:
    schema = Element("schema", name="warcdex", version="1.7")
    SubElement(schema, "uniqueKey").text = "uuid"
    languages = analyzers(with_extras)
    for name, attributes in _PLAIN_TYPES.items():
        SubElement(schema, "fieldType", attributes, name=name)
    _add_address_types(schema)
    for suffix, analyzer in languages.items():
        _add_type(schema, f"text_{suffix}", _TEXT, analyzer.for_text())
        _add_type(schema, words_type(suffix), _TEXT, analyzer.for_words())
    notes = [_note(_VERSION, FORMAT_VERSION), _note(_IDENTITY, identity)]
    for field in (*notes, *_fields(sorted(languages))):
        SubElement(schema, "field", field)
    for source, copy in (*((part, words_field(part)) for part in ADDRESS_PARTS), (HOST, DOMAINS)):
        SubElement(schema, "copyField", source=source, dest=copy)
    return schema


def vector_commands(space: VectorSpace) -> dict[str, Any]:
    """For the Schema API, which applies all or none, and refuses a field that exists."""
    return {
        "add-field-type": {
            "name": "vector",
            "class": "solr.DenseVectorField",
            "vectorDimension": space.dimensions,
            "similarityFunction": "cosine",
        },
        "add-field": [
            {"name": EMBEDDING, "type": "vector", "indexed": True, "stored": True},
            _note(_MODEL, space.model),
            _note(_DIMENSIONS, space.dimensions),
        ],
    }


def _note(name: str, value: object) -> dict[str, str]:
    # Solr would fill in a ${property} when it next reads the schema.
    return {"name": name, "type": "note", "default": quote(str(value))}


def _fields(suffixes: Sequence[str]) -> Iterator[dict[str, str]]:
    yield {"name": "_version_", "type": "long", "indexed": "false", **_INDEXED_ONLY}
    for name, field in FIELDS.items():
        many = _MANY if field.type is list and field.kind is not Kind.ENTITIES else {}
        if field.kind is Kind.TEXT:
            for suffix in suffixes:
                yield {"name": text_field(name, suffix), "type": f"text_{suffix}", **many}
        elif field.kind is not Kind.VECTOR:  # It is added once its dimensions are known.
            yield {"name": name, "type": _TYPES[field.kind], **many}
    yield from ({"name": name, "type": "instant"} for name in DATES.values())
    for name in (ENTITY_NAMES, ENTITY_KEYS):
        yield {"name": name, "type": "keyword", **_MANY, **_INDEXED_ONLY}
    yield {"name": DOMAINS, "type": "domains", **_INDEXED_ONLY}
    for part in ADDRESS_PARTS:
        yield {"name": words_field(part), "type": ADDRESS_WORDS, **_INDEXED_ONLY}


def _add_address_types(schema: Element) -> None:
    whole, lower = {"name": "keyword"}, {"name": "lowercase"}
    _add_type(schema, "keyword", _KEYWORD, Analyzer((_SHORT,), tokenizer=whole))
    _add_type(schema, ADDRESS_WORDS, _TEXT, Analyzer((lower,), tokenizer=_ADDRESS_WORD))
    domains = SubElement(schema, "fieldType", _TEXT, name="domains", omitNorms="true")
    _add_analyzer(domains, Analyzer((lower, _SHORT), tokenizer=_PARENT_DOMAINS), type="index")
    _add_analyzer(domains, Analyzer((lower,), tokenizer=whole), type="query")


def _add_type(schema: Element, name: str, attributes: dict[str, str], analyzer: Analyzer) -> None:
    _add_analyzer(SubElement(schema, "fieldType", attributes, name=name), analyzer)


def _add_analyzer(field_type: Element, analyzer: Analyzer, **attributes: str) -> None:
    chain = SubElement(field_type, "analyzer", attributes)
    if analyzer.char_filter:
        SubElement(chain, "charFilter", dict(analyzer.char_filter))
    SubElement(chain, "tokenizer", dict(analyzer.tokenizer))
    for part in filter(None, (*analyzer.filters, analyzer.stop, *analyzer.stemming)):
        SubElement(chain, "filter", dict(part))
