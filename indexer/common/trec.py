"""Topics and run files, as TREC has them."""

import hashlib
import json
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from operator import itemgetter
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from indexer.common.errors import SetupError
from indexer.common.records import as_record, rows_of, text_of
from indexer.common.settings import Texts
from indexer.common.spreadsheets import whole_id
from indexer.common.storage import publishing, user_path
from indexer.common.text_files import BadFile, excerpt, pieces_at, read_text, using
from indexer.common.topic_formats import Stated, of_record, spellings, stated_in

Ranking = Sequence[tuple[str, float]]
"""Distinct document ids, with their scores."""

TAG = "warcdex"
_MAX_MIB = 64


class Topic(NamedTuple):
    id: str
    text: str


def fields_named(topic_field: Texts | None) -> list[str]:
    """One name may be several, as in title+description."""
    typed = [topic_field] if isinstance(topic_field, str) else topic_field or ()
    names = (name.strip() for one in typed for name in re.split("[,+]", one))
    return list(dict.fromkeys(filter(None, names)))


def read_topics(path: Path, topic_field: Texts = ()) -> list[Topic]:
    wanted = fields_named(topic_field)
    with using(f"the topics in {path}"):
        text = read_text(pieces_at(path, "Check `topics`"), _MAX_MIB, any_bytes=True)
        topics = _topics(list(stated_in(text, wanted)), wanted)
    # Beside 1.1, the id 1.0 is meant as it stands.
    if all(whole_id(topic.id) != topic.id for topic in topics):
        return [Topic(whole_id(id), query) for id, query in topics]
    return topics


def topics_of(given: Any, topic_field: Texts = ()) -> list[Topic]:
    """From a path, a mapping of id to text, pairs, records or a data frame."""
    if isinstance(given, str | PathLike):
        return read_topics(user_path(given), topic_field)
    with using("the topics"):
        return _topics(list(map(_stated, rows_of(given))), fields_named(topic_field))


def _stated(row: object) -> Stated:
    if record := as_record(row):
        return of_record(record)
    if not (isinstance(row, tuple | list) and len(row) == 2):
        raise BadFile(f"one is {excerpt(str(row))}. Give each as a pair of its id and its text")
    id, text = row
    if isinstance(text, Mapping):
        return of_record({**text, "qid": id})
    return Stated(text_of(id), text_of(text), {})


def _topics(stated: Sequence[Stated], wanted: Sequence[str]) -> list[Topic]:
    if not stated:
        raise BadFile("it has none. Give lines of id, tab and query, or a TREC topic file")
    known = dict.fromkeys(name for one in stated for name in one.fields if name)
    chosen = dict.fromkeys(_field_among(name, list(known)) for name in wanted)
    topics = []
    for place, (id, query, fields) in enumerate(stated, start=1):
        words = (" ".join(fields.get(name, "") for name in chosen) if chosen else query).split()
        if len(id.split()) != 1:
            raise BadFile(f"topic {place} has the id {id.strip()!r}. Give it one without spaces")
        if not words:
            lacked = " or ".join(wanted) or "query"
            raise BadFile(f"topic {id.strip()} has no {lacked}. Add one, or remove the topic")
        topics.append(Topic(id.strip(), " ".join(words)))
    ((commonest, count),) = Counter(topic.id for topic in topics).most_common(1)
    if count > 1:
        raise BadFile(f"{count} topics have the id {commonest}. Give each its own")
    return topics


def _field_among(name: str, known: list[str]) -> str:
    for spelling in spellings(name):
        if spelling in known:
            return spelling
    if not known:
        raise BadFile("no header names any fields. Leave out `topic_field`")
    raise BadFile(
        f"no topic has the field {excerpt(name)}. For `topic_field`, choose among "
        + ", ".join(known[:20])
    )


def check_tag(tag: str) -> None:
    if tag.split() != [tag] or not tag.isprintable():
        raise SetupError(f"The `tag` {excerpt(tag)} would break the run's columns. Give one word.")


def docno(name: str) -> str:
    """A document's id as one column."""
    return "_".join(name.split())


def as_written(ranking: Ranking) -> dict[str, float]:
    """In trec_eval's order, which ignores the ranks and sorts equal scores by falling id."""
    all_names = "".join([name for name, _ in ranking])
    if docno(all_names) != all_names:
        ranking = [(docno(name), score) for name, score in ranking]
    in_order = sorted(ranking, key=itemgetter(1, 0), reverse=True)
    scores = dict(in_order)
    if len(scores) < len(in_order):
        scores.update(reversed(in_order))
    return scores


def record_beside(path: Path) -> Path | None:
    """Where a run's settings go. A stream has no such place."""
    is_descriptor = path.is_symlink() and path.absolute().parts[1] in ("dev", "proc")
    if is_descriptor or (path.exists() and not path.is_file()):
        return None
    return _record_name(path)


def _record_name(run: Path) -> Path:
    return Path(f"{run}.settings.json")


def check_not_overwritten(run: Path, **inputs: Path | None) -> None:
    for name, path in inputs.items():
        if path and any(_is_same_file(path, one) for one in (run, _record_name(run))):
            raise SetupError(f"`run` would overwrite the {name} in {path}. Choose another file.")


def _is_same_file(one: Path, other: Path) -> bool:
    """Also through a link, or in another case where the file system ignores that."""
    try:
        return one.samefile(other) and one.is_file()
    except OSError:
        return one.absolute() == other.absolute()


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


def write_run(
    path: Path,
    rankings: Iterable[tuple[Topic, Ranking]],
    tag: str = TAG,
    record: Callable[[], Mapping[str, object]] | None = None,
) -> int:
    """Returns the number of lines. A run that fails leaves the earlier files as they were.

    `record` gives what is written beside the run, once the rankings have ended.
    """
    check_tag(tag)
    lines, digest = 0, hashlib.sha256()
    try:
        with ExitStack() as files:
            place = record_beside(path) if record else None
            beside = files.enter_context(_opened(place)) if place else None
            file = files.enter_context(_opened(path))
            for topic, ranking in rankings:
                ranked = enumerate(as_written(ranking).items(), start=1)
                rows = [
                    f"{topic.id} Q0 {id} {rank} {score} {tag}\n" for rank, (id, score) in ranked
                ]
                file.write(content := "".join(rows).encode())
                digest.update(content)
                lines += len(rows)
            if record and beside:
                whole = {"tag": tag, "run_sha256": digest.hexdigest(), **record()}
                beside.write(f"{json.dumps(whole, indent=2)}\n".encode())
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}. Choose another `run`.") from None
    return lines
