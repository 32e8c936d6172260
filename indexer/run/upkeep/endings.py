"""Takes away the pages that later captures or dumps say are no more.

A server forgets a deletion, and an older capture may come after it. So the capture lists remember
the endings, and each is applied again whenever a shard brings pages from before it.
"""

import logging
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import replace

from indexer.common.errors import SetupError
from indexer.common.storage import publishing
from indexer.document.document import webis_uuid
from indexer.extract.address import split_address
from indexer.passes.captures.rows import Kind, WikiRow
from indexer.run.state.known import Known
from indexer.run.state.ledger import Entry
from indexer.run.state.resume import Account
from indexer.run.upkeep.id_sets import IdSet, packed_uuids
from indexer.sinks.upkeep import Ending, Upkeep

logger = logging.getLogger(__name__)


def with_endings_due(entries: list[Entry]) -> set[str]:
    """The names of the shards whose endings are to be applied."""
    lists = [(entry, entry.listed) for entry in entries if entry.listed and entry.counts]
    if not (fresh := [listed.first_capture for e, listed in lists if not e.is_settled]):
        return set()
    oldest = min(fresh)
    return {
        entry.shard
        for entry, listed in lists
        if listed.last_ending and (not entry.is_settled or listed.last_ending > oldest)
    }


def end_pages(account: Account, known: list[Known], upkeep: Upkeep) -> int:
    due, count = with_endings_due([each.entry for each in known]), 0
    for each in known:
        if each.entry.shard in due:
            count += _end(_endings_in(each, upkeep), account, upkeep)
    for each in known if due else ():
        if each.entry.counts and not each.entry.is_settled and each.is_current():
            each.account.folder.ledger.append([replace(each.entry, is_settled=True)])
    return count


def _endings_in(known: Known, upkeep: Upkeep) -> Iterator[Ending]:
    for url, date in known.rows(Kind.ENDINGS):
        yield Ending(upkeep.stored_uuid("", url), date)
    for uuid, url, revision, has_ended in known.rows(Kind.WIKI_PAGES):
        # A document of the very revision is the redirect itself, which another call has asked for.
        if has_ended and revision:
            yield Ending(upkeep.stored_uuid(uuid, url), revision=revision - 1)


def prune(account: Account, dumps: list[Known], upkeep: Upkeep) -> int:
    """Takes away what the index has of these dumps' wikis, and they lack."""
    newest: dict[str, int] = {}

    def uuids_in(dump: Known) -> Iterator[str]:
        for row in (WikiRow(*each) for each in dump.rows(Kind.WIKI_PAGES)):
            host = split_address(row.url).hostname
            newest[host] = max(newest.get(host, 0), row.revision)
            yield upkeep.stored_uuid(row.uuid, row.url)
        for failure in dump.account.folder.failures(dump.entry.shard):
            yield webis_uuid(dump.settings["uuid_prefix"], failure["id"])

    held = IdSet(packed_uuids(uuids_in(dump)) for dump in dumps)
    if not newest:
        raise SetupError("`prune` is for the dumps of a wiki, and the inputs hold none.")
    if damaged := [dump.entry.file for dump in dumps if dump.figures.flaws]:
        logger.warning("%s is damaged or cut off, so `prune` takes nothing away.", damaged[0])
        return 0
    upkeep.refresh()
    files = {dump.entry.file for dump in dumps}
    # A page that is newer than the whole dump cannot be in it.
    lacking = (
        Ending(uuid, revision=revision)
        for host, revision in newest.items()
        for uuid, _ in upkeep.wiki_pages(host, files)
        if not held.holds(packed_uuids([uuid])).any()
    )
    return _end(lacking, account, upkeep)


def _end(endings: Iterable[Ending], account: Account, upkeep: Upkeep) -> int:
    if ended := upkeep.end(endings):
        with publishing(account.lists.ended / secrets.token_hex(8)) as file:
            file.write(packed_uuids(ended))
    return len(ended)


def ended_pages(accounts: list[Account]) -> IdSet:
    """The index has not lost these."""
    return IdSet(path.read_bytes() for each in accounts for path in each.lists.ended.glob("[!.]*"))
