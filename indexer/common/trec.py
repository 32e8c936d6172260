"""Topic files and run files, as TREC has them."""

import csv
import html
import io
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple
from xml.etree import ElementTree

from indexer.common.errors import SetupError
from indexer.common.id_tables import data_lines, read_table, separator_after_id, with_whole_text
from indexer.common.spreadsheets import SPOILT_ID, whole_id
from indexer.common.storage import publishing
from indexer.common.text_files import (
    BadFile,
    checked,
    excerpt,
    filled_lines,
    has_stray_bytes,
    pieces_at,
    read_text,
    using,
)

Ranking = Sequence[tuple[str, float]]
"""Distinct document ids, with their scores."""

_MAX_MIB = 64
_MARKS = ",;:|"
_ID_NAMES = (r"(?:q|query|topic)?(?:id|no|num|number)|topic",)
_TEXT_NAMES = (r"(?:query|topic)?(?:text|title)|query|question", "topic")


class Topic(NamedTuple):
    id: str
    text: str


def read_topics(path: Path) -> list[Topic]:
    """From lines of id and text, classic `<top>` topics or Web Track XML."""
    with using(f"the topics in {path}"):
        text = read_text(pieces_at(path, "Check `topics`"), _MAX_MIB, any_bytes=True)
        topics = [Topic(id.strip(), " ".join(query.split())) for id, query in _topics(text)]
        _check(topics)
    # Beside 1.1, the id 1.0 is meant as it stands.
    if all(whole_id(topic.id) != topic.id for topic in topics):
        return [Topic(whole_id(id), query) for id, query in topics]
    return topics


def _topics(text: str) -> Iterable[tuple[str, str]]:
    if re.search("<top>", text, re.IGNORECASE):
        return _classic(checked(text))
    return _web_track(text.lstrip()) if text.lstrip().startswith("<") else _table(checked(text))


def _web_track(text: str) -> Iterator[tuple[str, str]]:
    # XML may declare another encoding.
    content = text.encode(errors="surrogateescape") if has_stray_bytes(text) else text
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise BadFile(f"it is not well-formed XML ({error}). Correct that place") from None
    for topic in (one for one in root.iter() if one.tag.rpartition("}")[2] == "topic"):
        query = topic.find("{*}query")
        yield topic.get("number", ""), "" if query is None else "".join(query.itertext())


def _classic(text: str) -> Iterator[tuple[str, str]]:
    """End tags are optional, so a field runs to the next tag."""

    def field(topic: str, tag: str, label: str) -> str:
        pattern = rf"<{tag}>\s*(?:{label}\s*:)?(.*?)(?:</?[a-z][\w-]*>|\Z)"
        found = re.search(pattern, topic, re.IGNORECASE | re.DOTALL)
        return html.unescape(found[1].strip()) if found else ""

    for topic in re.split("<top>", text, flags=re.IGNORECASE)[1:]:
        # The judgments call topic 051 by 51.
        number = re.sub(r"^0+(?=\d+$)", "", field(topic, "num", "Number"))
        # Topics 201 to 250 have no title.
        yield number, field(topic, "title", "Topic") or field(topic, "desc", "Description")


def _table(text: str) -> Iterator[tuple[str, str]]:
    lines = [(number, line.rstrip()) for number, line in filled_lines(io.StringIO(text))]
    lines = list(data_lines(line for line in lines if line[1]))
    guess = separator_after_id(lines, _MARKS)
    separators = [guess] if guess else ["\t", *_MARKS, None]
    header, _, rows = read_table(iter(lines), _ID_NAMES, _TEXT_NAMES, separators)
    separator = (header.separator if header else guess) or " "
    id_column, text_column = (header.id_column, header.value_column) if header else (0, 1)
    width = len(header.names) if header else 2
    for number, line in rows:
        cells = _cells(line, separator, text_column if width == 2 else None)
        if not header and len(filled := [cell for cell in cells if cell.strip()]) == 2:
            cells = filled  # Spreadsheets pad rows with empty cells.
        if not header and len(cells) > 2:
            raise BadFile(
                f"line {number} has {len(cells)} columns. Keep the id and the query, "
                "or name them `id` and `query` in a first line"
            )
        if separator != "\t" and any(map(str.strip, cells[width:])):
            raise BadFile(f"line {number} has more cells than the header. Put its texts in quotes")
        id = cells[id_column] if len(cells) > max(id_column, text_column) else None
        # Without tabs or a header, only its digit tells an id from a query's first word.
        needs_digit = not header and separator != "\t"
        if id is None or SPOILT_ID.fullmatch(id) or (needs_digit and not re.search(r"\d", id)):
            raise BadFile(
                f"line {number} is {excerpt(line)}. Write an id, a tab and the query on each line"
            )
        yield id, cells[text_column]


def _cells(line: str, separator: str, text_column: int | None) -> list[str]:
    """Beside an id alone, the query in `text_column` may hold the separator without quotes."""
    typed = line.lstrip(" ").split(separator)
    try:
        cells = next(csv.reader([line.lstrip(" ")], delimiter=separator, strict=True))
    except csv.Error:  # The quotes are the query's own, not a spreadsheet's.
        cells = typed
    if text_column is not None and separator != "\t" and any(map(str.strip, cells[2:])):
        return with_whole_text(typed, separator, text_column, width=2)
    return cells


def _check(topics: Sequence[Topic]) -> None:
    if not topics:
        raise BadFile("it has none. Give lines of id, tab and query, or a TREC topic file")
    for place, topic in enumerate(topics, start=1):
        if len(topic.id.split()) != 1:
            raise BadFile(f"topic {place} has the id {topic.id!r}. Give it one without spaces")
        if not topic.text:
            raise BadFile(f"topic {topic.id} has no query. Add one, or remove the topic")
    ((commonest, count),) = Counter(topic.id for topic in topics).most_common(1)
    if count > 1:
        raise BadFile(f"{count} topics have the id {commonest}. Give each its own")


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    """Nothing arrives until all is written, since a run's first topics look like a whole run."""
    if not (path.is_symlink() or (path.exists() and not path.is_file())):
        with publishing(path) as file:
            yield file
        return
    # A pipe cannot be replaced.
    with TemporaryFile() as draft:
        yield draft
        draft.seek(0)
        # Opened by name, a file that the shell appends to would be emptied.
        is_output = path == Path("/dev/stdout")
        with open(1 if is_output else path, "wb", closefd=not is_output) as stream:
            shutil.copyfileobj(draft, stream)


def write_run(path: Path, rankings: Iterable[tuple[Topic, Ranking]], tag: str = "warcdex") -> int:
    """Returns the number of lines. A run that fails leaves an earlier file as it was."""
    lines = 0
    try:
        with _opened(path) as file:
            for topic, ranking in rankings:
                # trec_eval ignores the ranks, and orders equal scores by falling id.
                ordered = sorted(ranking, key=lambda one: (one[1], one[0]), reverse=True)
                for rank, (name, score) in enumerate(ordered, start=1):
                    document = "_".join(name.split())
                    file.write(f"{topic.id} Q0 {document} {rank} {score} {tag}\n".encode())
                lines += len(ranking)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}. Choose another `run`.") from None
    return lines
