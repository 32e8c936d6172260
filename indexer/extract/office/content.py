"""The text fields of an office document."""

import re
from importlib.util import find_spec

from indexer.document.capture import OFFICE, Capture
from indexer.document.tally import Skip
from indexer.extract.facts.names import names_in
from indexer.extract.facts.published import first_date
from indexer.extract.facts.stated import header_facts
from indexer.extract.html.content import MAX_HEADING, Content, plain_content
from indexer.extract.html.metadata import metadata_of
from indexer.extract.office.process import read_apart
from indexer.extract.text import cut_at_word, squeeze, storable

# What programs and their templates fill in where the writer has stated nothing.
_LIBRARY = r"python-(docx|pptx)|openpyxl|apache poi|php(word|excel|spreadsheet)|pptxgenjs|sheetjs"
_PLACEHOLDER = re.compile(
    rf"(generated (by|using) )?({_LIBRARY})( presentation)?|un-?(known|named|titled)( \w+)?"
    r"|(\w+ (\w\w )?)?powerpoint([ -]\w+)?|(word )?document ?\d*|presentation ?\d*|no slide title"
    r"|(slide|folie|dia|diapositiv[aeo]|слайд|幻灯片|スライド) ?\d+|title|author|default|normal"
    r"|((microsoft office|windows) )?user|admin(istrator)?|owner",
    re.IGNORECASE,
)
_TEMPLATE_DATES = (
    *("2013-12-23T23:15:00Z", "2013-01-27T09:14:16Z"),  # python-docx and python-pptx
    *("2006-08-16T00:00:00Z", "2006-09-16T00:00:00Z", "2015-06-05T18:17:20Z"),  # Microsoft Office
)


class OfficeError(Exception):
    def __init__(self, reason: Skip) -> None:
        self.reason = reason


def has_office_extra() -> bool:
    return find_spec("anydoc") is not None


def office_content(capture: Capture) -> Content:
    read = read_apart(OFFICE[capture.media_type], capture.body)
    if isinstance(read, Skip):
        raise OfficeError(read)

    def stated(name: str) -> list[str]:
        values = map(squeeze, map(storable, read.stated.get(name, ())))
        return [one for one in values if one and not _PLACEHOLDER.fullmatch(one)]

    title = next(iter(stated("title")), squeeze(storable(read.opening)))
    description = next(iter(stated("description") + stated("subject")), "")
    dates = [one for one in stated("created") if one not in _TEMPLATE_DATES]
    content = plain_content(read.text)
    return content._replace(
        metadata=metadata_of(title, description, ",".join(stated("keywords"))),
        headings=[cut_at_word(squeeze(storable(one)), MAX_HEADING) for one in read.headings],
        wording=f"{title} {content.body}",
        facts=header_facts(capture)._replace(
            published=first_date(dates, capture.warc_date), authors=names_in(stated("authors"))
        ),
        cut=read.cut,
    )
