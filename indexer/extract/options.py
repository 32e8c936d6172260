"""Which pages a run takes, and what it makes of them."""

from dataclasses import dataclass

from indexer.common.settings import Texts, setting

TEXT_FORMATS = PLAIN, MARKDOWN = "plain", "markdown"


@dataclass(frozen=True, kw_only=True)
class ExtractionOptions:
    SECTION = "Documents"

    text_format: str = setting(
        PLAIN, "", "The form of the main content.", choices=TEXT_FORMATS, shapes=True
    )
    collection: str = setting(
        "", "NAME", "A name for these inputs, by which searches can filter.", shapes=True
    )
    language_model: str | None = setting(
        None,
        "PATH",
        "The language detector: a fastText model, or py3langid.",
        usual="lid.176.ftz",
        shapes=True,
    )


@dataclass(frozen=True, kw_only=True)
class SelectionOptions:
    SECTION = "Selection"

    include_url: Texts = setting(
        (), "REGEX", "Take only URLs that match this anywhere.", shapes=True
    )
    exclude_url: Texts = setting(
        (), "REGEX", "Leave out URLs that match this anywhere.", shapes=True
    )
    since: str | None = setting(
        None, "DATE", "Take captures from this date on, in UTC.", shapes=True
    )
    until: str | None = setting(
        None, "DATE", "Take captures up to the end of this date.", shapes=True
    )
    languages: Texts = setting(
        (), "CODES", "Take only pages in these languages, as in de,en.", shapes=True
    )
    page_types: Texts = setting(
        (),
        "TYPES",
        "Take these types of a wiki's pages, or all.",
        usual="article,list",
        shapes=True,
    )
    revisits: bool = setting(
        True,
        "",
        "Give each revisit of a page a document.",
        off="Leave out revisit records, which stand for unchanged pages.",
        shapes=True,
    )
