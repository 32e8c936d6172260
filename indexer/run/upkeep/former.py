"""Takes away the documents that a file gave before it was done again, and no longer gives.

What its shards gave is set aside before they are written. It is compared once all of them are done,
since a file that has changed is divided at other places.
"""

import json
import logging
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from indexer.common.storage import fingerprint, publish_once
from indexer.document.counts import sum_of
from indexer.document.document import webis_uuid
from indexer.document.shard import Shard, file_in_name
from indexer.document.tally import Skip
from indexer.passes.captures.rows import Kind, Page, Revisit
from indexer.run.replacing.losses import lost_documents
from indexer.run.replacing.predecessors import predecessors
from indexer.run.state.known import Known, pages_in_list
from indexer.run.state.resume import Account
from indexer.run.upkeep.heirs import files_that_left, hand_over
from indexer.run.upkeep.id_sets import IdSet, packed_uuids
from indexer.sinks.item import distinct_uuids
from indexer.sinks.upkeep import Upkeep
from indexer.sources.inputs import source_of

logger = logging.getLogger(__name__)

_ON_REQUEST = "redo"
_BYTES_AT_ONCE = 64 * 2**20
_ZEROS = bytes(64)


def note_former(accounts: list[Account], shards: list[Shard], redo: bool, upkeep: Upkeep) -> None:
    """Into the first account's run folder."""
    files = [shard for shard in shards if not source_of(shard.path).grows]
    for account in accounts:
        for file, entries in predecessors(account, files).items():
            folder = accounts[0].lists.former / file
            for known in (Known(account, entry) for entry in entries):
                _set_aside(known, folder, upkeep)
            if redo and folder.exists():
                (folder / _ON_REQUEST).touch()


def _set_aside(known: Known, folder: Path, upkeep: Upkeep) -> None:
    account, entry = known
    if not (ids := _ids_of(known, upkeep)):
        return
    stem = folder / fingerprint(entry.shard, entry.started, str(account.folder.path))
    publish_once(stem.with_suffix(".ids"), ids)
    publish_once(stem.with_suffix(".list"), known.path.read_bytes() if known.has_list else b"")
    facts = {
        "shard": entry.shard,
        "file": entry.file,
        "key": entry.key,
        "settings": known.settings,
        "damaged": known.counts.skipped.get(Skip.DAMAGED, 0),
    }
    publish_once(stem.with_suffix(".json"), json.dumps(facts).encode())


class _Former(NamedTuple):
    path: Path
    shard: str
    file: str
    key: str
    settings: dict[str, Any]
    damaged: int

    def ids(self) -> bytes:
        return self.path.with_suffix(".ids").read_bytes()


class _Gone(NamedTuple):
    ids: bytes
    files: set[str]
    """Where their documents were read."""
    notes: list[Path]
    """To be deleted afterwards."""
    account: Account


def files_with_former(account: Account, corpus: list[Shard]) -> dict[str, list[Known]]:
    """Those whose shards are all done."""
    noted, files = {path.name for path in account.lists.former.glob("*")}, defaultdict(list)
    for shard in corpus:
        if (file := file_in_name(shard.name)) in noted:
            files[file].append(shard)
    return {
        file: [Known(account, entry) for entry in map(account.entry, shards) if entry]
        for file, shards in files.items()
        if all(map(account.counts_if_done, shards))
    }


def take_away(files: dict[str, list[Known]], known: list[Known], upkeep: Upkeep) -> int:
    """`known` are all the shards that the destination has."""
    count, folders = 0, {each.account.lists.left for each in known}
    for batch in _batches(_gone(file, shards, upkeep) for file, shards in files.items()):
        wanted = IdSet(each.ids for each in batch)
        others = known if any(each.ids for each in batch) else ()
        shared = [(each, ids) for each in others if (ids := wanted.among(_ids_of(each, upkeep)))]
        held, left = IdSet(ids for _, ids in shared), files_that_left(folders)
        for ids, sources, notes, account in batch:
            count += len(upkeep.delete(distinct_uuids(held.taken_from(ids)), sources | left))
            if pages := _pages_among(held.among(ids), notes, upkeep):
                own = IdSet([ids])
                heirs = [each for each, its in shared if own.holds(its).any()]
                hand_over(pages, heirs, account.lists.left, upkeep)
            for note in notes:
                shutil.rmtree(note, ignore_errors=True) if note.is_dir() else note.unlink(True)
    return count


def _pages_among(ids: bytes, notes: list[Path], upkeep: Upkeep) -> list[Page]:
    uuids = set(distinct_uuids(ids))
    lists = (note for note in notes if uuids and note.suffix == ".list")
    return [page for each in lists for page in pages_in_list(each, upkeep) if page.uuid in uuids]


def _gone(file: str, shards: list[Known], upkeep: Upkeep) -> _Gone:
    folder = shards[0].account.lists.former / file
    former = [_Former(path, **json.loads(path.read_bytes())) for path in folder.glob("*.json")]
    failed = {f["id"] for each in shards for f in each.account.folder.failures(each.entry.shard)}
    staying = IdSet(_staying(shards, failed, upkeep))
    ids, sources, notes, causes = b"", set[str](), list[Path](), set[str]()
    on_request = (folder / _ON_REQUEST).exists()
    doubt = _damage(shards, former)
    for each in former:
        own = staying.taken_from(each.ids())
        narrowed = () if on_request else lost_documents(each.settings, shards[0].settings)
        cause = doubt or next((f"it takes `redo` to remove {lost}" for lost in narrowed), "")
        if own and cause:
            causes.add(cause)
            continue
        pages = list(pages_in_list(each.path.with_suffix(".list"), upkeep)) if own else []
        ids += IdSet([packed_uuids(p.uuid for p in pages if p.id in failed)]).taken_from(own)
        sources |= {each.file, *(page.file for page in pages)}
        notes += map(each.path.with_suffix, (".json", ".ids", ".list"))
    if causes and any(each.entry.started == each.account.started for each in shards):
        logger.warning(
            "The index keeps the pages that %s no longer gives, since %s.",
            *(shards[0].entry.file, min(causes)),
        )
    notes.append(folder / _ON_REQUEST if causes else folder)
    return _Gone(ids, sources, notes, shards[0].account)


def _damage(shards: list[Known], former: list[_Former]) -> str:
    """A file that is as it was may have the damage that it had."""
    before = sum({each.shard: each.damaged for each in former}.values())
    now = sum_of(each.counts for each in shards).skipped.get(Skip.DAMAGED, 0)
    has_flaws = any(each.figures.flaws for each in shards) or _ends_in_zeros(shards[0].entry.file)
    has_changed = not {each.key for each in former} <= {each.entry.key for each in shards}
    has_new_flaws = has_flaws and has_changed
    return "it now reads as damaged or cut off" if has_new_flaws or now > before else ""


def _ends_in_zeros(path: str) -> bool:
    """As a download does that was given its full size first. Readers take that for padding."""
    with suppress(OSError), Path(path).open("rb") as file:
        file.seek(-len(_ZEROS), os.SEEK_END)
        return file.read() == _ZEROS
    return False


def _staying(shards: list[Known], failed: set[str], upkeep: Upkeep) -> Iterator[bytes]:
    """A page that failed this time stays as it was, and so does a revisit without its original."""
    yield packed_uuids(webis_uuid(shards[0].settings["uuid_prefix"], each) for each in failed)
    for each in shards:
        yield _ids_of(each, upkeep)
        marks = each.account.lists.marks(each.entry) or bytes(8 * each.figures.revisits)
        failed_revisits = {f["id"] for f in each.account.folder.all_failures(each.entry.shard)}
        revisits = zip(
            map(Revisit.of, each.rows(Kind.REVISITS)), memoryview(marks).cast("Q"), strict=False
        )
        yield packed_uuids(
            upkeep.stored_uuid(revisit.uuid, revisit.url)
            for revisit, mark in revisits
            if not mark or revisit.id in failed_revisits
        )


def _ids_of(known: Known, upkeep: Upkeep) -> bytes:
    """Also of the pages that a newer capture or revision has kept out."""
    ids = known.account.folder.ids(known.entry.shard)
    if Skip.SUPERSEDED in known.counts.skipped:
        ids += packed_uuids(page.uuid for page in known.pages(upkeep))
    return ids


def _batches(files: Iterable[_Gone]) -> Iterator[list[_Gone]]:
    batch, size = [], 0
    for each in files:
        batch.append(each)
        if (size := size + len(each.ids)) >= _BYTES_AT_ONCE:
            yield batch
            batch, size = [], 0
    yield batch
