"""Reads the record from which a document was made."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from stat import S_ISREG

from indexer.common.errors import InputError
from indexer.common.urls import lacks_query, public_url
from indexer.document.capture import Origin
from indexer.document.document import Document
from indexer.document.shard import Shard
from indexer.extract.dates import iso_date
from indexer.extract.text import storable
from indexer.search.holdings.places import Candidate, Places
from indexer.sources.inputs import open_archive
from indexer.sources.kafka.topics import SCHEME, list_partitions
from indexer.sources.reading import NoArchiveError
from indexer.sources.record import Record
from indexer.sources.remote import AbsentError, Access, SilentError, is_url

_PACKAGE = re.compile(r".*\.(?:wacz|zip)(?:#\w+)?", re.IGNORECASE | re.DOTALL)
_MOST_SEPARATORS = 8


class OutsideRootsError(InputError):
    """The archive lies where this process has not been allowed to read."""


class RecordGoneError(InputError):
    """The archive is not to be found, or no longer has the record at its offset."""


def read_record(document: Document, places: Places) -> Record:
    """Of a revisit, it is the revisit record. A server that fails is an `InputError`."""
    stored, offset, skip = document.source
    if not stored:
        raise RecordGoneError(f"The document {document.uuid} names no archive.")
    errors: list[InputError] = []
    silent_hosts: set[str] = set()
    for candidate, member in _candidates(stored, places):
        host = candidate.path.split("/")[2] if is_url(candidate.path) else ""
        if host in silent_hosts or not places.allows(candidate.path):
            continue
        try:
            record = _read(candidate, Origin(member, offset, skip), places)
        except AbsentError:
            continue
        except NoArchiveError:  # Its message quotes the file.
            record = None
        except InputError as error:
            silent_hosts |= {host} if isinstance(error, SilentError) else set()
            errors.append(error)
            continue
        if record and is_record_of(record, document):
            return record
        errors.append(_changed(candidate.path, document))
    raise errors[0] if errors else _not_found(stored, places)


def _candidates(stored: str, places: Places) -> Iterator[tuple[Candidate, str]]:
    """Each with what follows in the name of a package's member. Any name may hold a ! too."""
    ends = [*[sign.start() for sign in re.finditer("!", stored)][:_MOST_SEPARATORS], len(stored)]
    packages = [end for end in ends if _PACKAGE.fullmatch(stored[:end])]
    for end in packages or reversed(ends):
        for candidate in places.candidates(stored[:end]):
            yield candidate, stored[end:]


def _read(candidate: Candidate, inside: Origin, places: Places) -> Record | None:
    # A cache would fetch all that comes before the record.
    access = replace(places.access, cache_dir=None, sparing=True)
    # Whoever can write to the index must not get the account of the user's brokers.
    access = access if candidate.is_named else replace(access, kafka={})
    shard = replace(_shard(candidate.path, access), columns=places.columns)
    with open_archive(shard, access) as archive:
        wanted = inside._replace(file=shard.source_file + inside.file)
        return next(iter(archive.records_at([wanted])), None)


def _shard(path: str, access: Access) -> Shard:
    if path.lower().startswith(SCHEME):
        topic, _, number = path.rpartition("/")
        is_partition = topic.count("/") == 3 and number.isdecimal()
        for shard in list_partitions([topic], access) if is_partition else ():
            if shard.source_file.endswith(f"/{number}"):
                return shard
        raise AbsentError
    if is_url(path):
        return Shard(path, 0, "")
    try:
        # The file that has passed the check of the roots, under the name that tells its format.
        status = os.stat(real := os.path.realpath(path))  # noqa: PTH116
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (OSError, ValueError):
        raise AbsentError from None
    if not S_ISREG(status.st_mode):
        raise AbsentError
    return Shard(real, status.st_size, "", stored_as=Shard(path, 0, "").source_file)


def is_record_of(record: Record, document: Document) -> bool:
    """By what no enricher may change, and by the date where there is no id."""
    fields, capture = record.fields, record.capture
    if page := capture and (capture.document or capture):
        names = page.url, page.record_id, page.trec_id
    else:
        names = record.url, fields.get("warc-record-id", ""), record.trec_id
    stated = document.url, document.record_id, document.trec_id
    if any(own and own != storable(name) for own, name in zip(stated, names, strict=True)):
        return False
    if capture and capture.wiki:  # A page keeps its id in each new dump.
        return document.revision_id in (None, capture.stated["revision_id"])
    if capture or document.record_id or document.trec_id or not document.warc_date:
        return True
    return iso_date(fields.get("warc-date", "")) == document.warc_date


def _changed(path: str, document: Document) -> RecordGoneError:
    return RecordGoneError(
        f"The record of {document.uuid} is not at offset {document.source.offset} of "
        f"{public_url(path)}: the archive has changed since it was indexed. Index it again, or "
        "give `archives` the place of the file as it was."
    )


def _not_found(stored: str, places: Places) -> InputError:
    shown = stored if lacks_query(stored) else public_url(stored)
    if not places.allows(stored):
        return OutsideRootsError(
            f"The archive {shown} is not in the places that may be read. Name its folder or its "
            "URL with `archives`."
        )
    if lacks_query(stored):
        return RecordGoneError(
            f"The index does not keep the query of {shown}. Give `archives` the whole URL."
        )
    elsewhere = ", nor is it in the places of `archives`" if places.moved else ""
    return RecordGoneError(
        f"The archive {shown} is no longer there{elsewhere}. Give `archives` the folder or the "
        "URL to which it has moved."
    )
