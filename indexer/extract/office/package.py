"""An office document's zip file, cut to the limits before anydoc gets it.

anydoc refuses a long document as a whole, and passes over a broken part in silence.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from itertools import islice
from typing import NamedTuple
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile

from indexer.extract.office.limits import MAX_XML_BYTES, MAX_XML_TAGS

BROKEN = "a part of the document is broken, and its text may be missing"
_LONG = (
    f"the document has over {MAX_XML_TAGS:,} tags or {MAX_XML_BYTES // 2**20} MiB of XML, "
    "and gives only the start of its longest parts"
)

_XML = re.compile(r"mimetype|.*\.(?:xml|rels)", re.IGNORECASE)
_WITHOUT_TEXT = re.compile(r"xl/(?:calcChain|pivotCache|externalLinks)|customXml/|Configurations2/")
_TAG = re.compile(b"<")
_LEFT_OUT = {
    # Without their places the cells close up, so a far one does not make billions of empty ones.
    # Rows that a filter hides are text as well.
    "xlsx": re.compile(
        rb"""\s(?:r|hidden|state)=(?:"\w*"|'\w*')(?=[^<>]{0,2000}>)|<(?:\w+:)?mergeCell\s[^<>]*/>"""
    ),
    "ods": re.compile(rb'\stable:(?:visibility|display)="\w*"'),
    # A comment would run on from the word before it. One that was cut ends with the part.
    "odt": re.compile(
        rb"<office:annotation(?:\s[^<>]*)?(?<!/)>.*?(?:</office:annotation>|\Z)", re.DOTALL
    ),
    # A slide stores "<number>" there.
    "odp": re.compile(rb"<text:page-number>[^<]*</text:page-number>"),
}
# anydoc drops the hyphen that allows no line break, and so joins the words around it.
_FIXED_HYPHEN = re.compile(rb"<w:noBreakHyphen\s*/>")
_STATED = {
    "docProps/core.xml": {"creator": "authors", "keywords": "keywords", "created": "created"},
    # Here `creator` is the last to have changed it.
    "meta.xml": {"initial-creator": "authors", "keyword": "keywords", "creation-date": "created"},
}
_STATED_IN_BOTH = {name: name for name in ("title", "description", "subject")}
_MOST_STATED = 10_000


class Prepared(NamedTuple):
    body: bytes
    stated: dict[str, list[str]]
    cut: str


def prepared(body: bytes, kind: str) -> Prepared:
    parts, cut = _parts(body)
    shares = _shares({name: part.count(b"<") for name, part in parts.items()}, MAX_XML_TAGS)
    packed = BytesIO()
    with ZipFile(packed, "w") as package:
        for name, part in parts.items():
            if part.count(b"<") > shares[name]:
                too_many = next(islice(_TAG.finditer(part), shares[name], None))
                part, cut = part[: too_many.start()], _LONG
            elif not cut and name != "mimetype" and not _is_well_formed(part):
                cut = BROKEN
            part = _FIXED_HYPHEN.sub(b"<w:t>-</w:t>", part)
            package.writestr(name, _LEFT_OUT[kind].sub(b"", part) if kind in _LEFT_OUT else part)
    return Prepared(packed.getvalue(), _stated(parts), cut)


def _parts(body: bytes) -> tuple[dict[str, bytes], str]:
    parts, cut = {}, ""
    with ZipFile(BytesIO(body)) as package:
        sizes = {
            one.filename: one.file_size
            for one in package.infolist()
            if one.file_size and _XML.fullmatch(one.filename)
            if not _WITHOUT_TEXT.match(one.filename)
        }
        for name, share in _shares(sizes, MAX_XML_BYTES).items():
            try:
                with package.open(name) as member:
                    parts[name] = member.read(share)
            except (BadZipFile, zlib.error, EOFError):
                cut = cut or BROKEN
                continue
            if share < sizes[name]:
                parts[name], cut = _up_to_a_tag(parts[name]), _LONG
    return parts, cut


def _up_to_a_tag(start: bytes) -> bytes:
    return start[: max(start.rfind(b"<"), 0)]


def _shares(sizes: Mapping[str, int], total: int) -> dict[str, int]:
    """The small get all that they need, and the large divide the rest, so no sheet is left out."""
    shares: dict[str, int] = {}
    for name in sorted(sizes, key=sizes.__getitem__):
        shares[name] = min(sizes[name], total // (len(sizes) - len(shares)))
        total -= shares[name]
    return shares


def _is_well_formed(part: bytes) -> bool:
    try:
        expat.ParserCreate().Parse(part, True)
    except (expat.ExpatError, ValueError, LookupError):
        return False
    return True


def _stated(parts: Mapping[str, bytes]) -> dict[str, list[str]]:
    stated = defaultdict(list)
    for part, own in _STATED.items():
        names = _STATED_IN_BOTH | own
        with suppress(ElementTree.ParseError, ValueError, LookupError):
            for element in ElementTree.fromstring(parts[part]).iter():
                if name := names.get(element.tag.rpartition("}")[2]):
                    stated[name].append("".join(element.itertext())[:_MOST_STATED])
    return stated
