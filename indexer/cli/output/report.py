"""What an index holds, as tables for people."""

from indexer.cli.output.console import printable
from indexer.document.capture import OFFICE
from indexer.search.report import Report, Table

_COUNTED = "Documents"


def show_report(index: str, report: Report) -> None:
    print(f"Index: {printable(index)}")
    print(f"Documents: {report.documents:,}")
    if not report.documents:
        return
    print(f"Revisits among them: {report.revisits:,}")
    if report.first_capture:
        print(f"First capture: {report.first_capture}\nLast capture: {report.last_capture}")
    _show_table("Year", report.years, report.documents)
    _show_table("Domain", report.domains, report.documents)
    _show_table("Language", report.languages, report.documents)
    # The media types of office documents are too long to read.
    _show_table("Type", report.types, report.documents, OFFICE)
    _show_table("Collection", report.collections, report.documents)


def _show_table(
    title: str, table: Table, documents: int, names: dict[str, str] | None = None
) -> None:
    """The names come last, so that no length or script of theirs upsets the columns."""
    rows = [((names or {}).get(str(row.value), str(row.value)), row.count) for row in table.values]
    rows += [row for row in (("(others)", table.others), ("(none)", table.none)) if row[1]]
    width = max(len(f"{documents:,}"), len(_COUNTED))
    print(f"\n{_COUNTED:>{width}}   Share  {title}")
    for name, count in rows:
        print(f"{count:>{width},}  {count / documents:>6.1%}  {printable(' '.join(name.split()))}")
