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

from w3lib.encoding import read_bom
from xopen import xopen

from indexer.common.errors import SetupError
from indexer.common.storage import publishing

RUN_DEPTH = 1000
MAX_TOPICS_BYTES = 64 * 2**20

Ranking = Sequence[tuple[str, float]]
"""Distinct document ids, with their scores."""

_ID_COLUMN = re.compile(r"(?:q|query|topic)?(?:id|no|num|number)|topic")
_TEXT_COLUMN = re.compile(r"(?:query|topic)?(?:text|title)|query|question|topic")
# Without tabs, only its digit tells an id from a query's first word.
_ID_AND_SEPARATOR = re.compile(r'\s*"?[^\s,;:|"]*\d[^\s,;:|"]*"?(?: *([,;:|])| )')
# In place of an id, these would pass for comments.
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NAME\?|[A-Z/0]+!)[\t,;]")


class Topic(NamedTuple):
    id: str
    text: str


class _Fault(Exception):
    """What is wrong with a topic file, and the remedy."""


def read_topics(path: Path) -> list[Topic]:
    """From lines of id and text, classic `<top>` topics or Web Track XML."""
    try:
        topics = [Topic(id.strip(), " ".join(text.split())) for id, text in _topics(_content(path))]
        _check(topics)
    except _Fault as fault:
        raise SetupError(f"Cannot use the topics in {path}: {fault}.") from None
    return topics


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as stored, xopen(stored, "rb", threads=0) as file:
            content: bytes = file.read(MAX_TOPICS_BYTES + 1)
    except Exception as error:  # Each decompressor has errors of its own.
        raise _Fault(f"{getattr(error, 'strerror', None) or error}. Check `topics`") from None
    if len(content) > MAX_TOPICS_BYTES:
        raise _Fault(f"it is over {MAX_TOPICS_BYTES >> 20} MiB. Split it")
    return content


def _topics(content: bytes) -> Iterable[tuple[str, str]]:
    encoding = read_bom(content)[0] or "utf-8"
    text = content.decode(encoding, "surrogateescape" if encoding == "utf-8" else "replace")
    # Files that were joined with cat have marks in the middle.
    text = text.replace("\ufeff", "").rstrip("\x1a")
    is_classic = re.search("<top>", text, re.IGNORECASE)
    if text.lstrip().startswith("<") and not is_classic:
        return _web_track(content)  # XML may declare another encoding.
    if damage := re.search("[\0\udc80-\udcff]", text):
        line = text.count("\n", 0, damage.start()) + 1
        raise _Fault(f"line {line} is not UTF-8 text. Save the file as UTF-8")
    return _classic(text) if is_classic else _table(text)


def _web_track(content: bytes) -> Iterator[tuple[str, str]]:
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise _Fault(f"it is not well-formed XML ({error}). Correct that place") from None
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
    numbered = enumerate(io.StringIO(text, newline=None), start=1)
    lines = [(n, line.rstrip()) for n, line in numbered if line.strip(' \t\n,;"')]
    for number, line in lines:
        if _SPREADSHEET_ERROR.match(line):
            raise _no_topic(number, line)
    lines = [(n, line) for n, line in lines if not line.startswith("#")]
    if not lines:
        return
    separator = "\t" if "\t" in lines[0][1] + lines[-1][1] else _separator(*lines[-1])
    columns = _named_columns(_cells(lines[0][1], separator))
    for number, line in lines[bool(columns) :]:
        cells = _cells(line, separator)
        if not columns and separator != "\t":
            _separator(number, line)
            if len(cells) > 2:  # The query has the separator too, and no quotes around it.
                cells = line.strip().split(separator, 1)
        if not columns:
            cells = _without_padding(cells)
        if not columns and len(cells) > 2:
            raise _Fault(
                f"line {number} has {len(cells)} columns. Keep the id and the query, "
                "or name them `id` and `query` in a first line"
            )
        id_place, text_place = columns or (0, 1)
        if len(cells) <= max(id_place, text_place):
            raise _no_topic(number, line)
        yield cells[id_place], cells[text_place]


def _separator(number: int, line: str) -> str:
    if found := _ID_AND_SEPARATOR.match(line):
        return found[1] or " "
    raise _no_topic(number, line)


def _no_topic(number: int, line: str) -> _Fault:
    return _Fault(f"line {number} is {line[:60]!r}. Write an id, a tab and the query on each line")


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line.lstrip(" ")], delimiter=separator, strict=True))
    except csv.Error:  # The quotes are the query's own, not a spreadsheet's.
        return line.split(separator)


def _without_padding(cells: list[str]) -> list[str]:
    filled = [cell for cell in cells if cell.strip()]
    return filled if len(filled) == 2 else cells


def _named_columns(cells: list[str]) -> tuple[int, int] | None:
    """Where the id and the text are, if this line is a header."""
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
    ids = [place for place, name in enumerate(names) if _ID_COLUMN.fullmatch(name)][:1]
    texts = [n for n, name in enumerate(names) if _TEXT_COLUMN.fullmatch(name) and n not in ids]
    return (ids[0], texts[0]) if ids and texts else None


def _check(topics: Sequence[Topic]) -> None:
    if not topics:
        raise _Fault("it has none. Give lines of id, tab and query, or a TREC topic file")
    for place, topic in enumerate(topics, start=1):
        if len(topic.id.split()) != 1:
            raise _Fault(f"topic {place} has the id {topic.id!r}. Give it one without spaces")
        if not topic.text:
            raise _Fault(f"topic {topic.id} has no query. Add one, or remove the topic")
    ((commonest, count),) = Counter(topic.id for topic in topics).most_common(1)
    if count > 1:
        raise _Fault(f"{count} topics have the id {commonest}. Give each its own")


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
