"""How a file's new shards take the place of its finished ones."""

from dataclasses import replace

from indexer.common.urls import has_credentials
from indexer.document.counts import Counts, Summary, sum_of
from indexer.document.shard import Shard, file_in_name
from indexer.run.options import RunOptions
from indexer.run.replacing.predecessors import predecessors
from indexer.run.replacing.shortfall import Replaced, kept_message
from indexer.run.state.ledger import Entry
from indexer.run.state.resume import EXTRACTION, Account
from indexer.sources.inputs import source_of


def replaced_by(shard: Shard, account: Account, options: RunOptions) -> Replaced | None:
    """What the shard's new output overwrites."""
    entry = account.entry(shard)
    if not (entry and account.has_documents_of(entry)) or _is_set_aside(
        shard, account, options.redo
    ):
        return None
    replaced = _replaced([entry], entry.key != shard.key, account, options)
    if replaced.file_has_changed and entry.content and has_credentials(shard.path):
        return replaced._replace(first_page=entry.content.first_page)
    return replaced


def reopen(shards: list[Shard], account: Account, redo: bool) -> None:
    """Just before they are written. If this call is cut off, the next one goes on with them."""
    reopened = []
    for shard in shards:
        if not ((entry := account.entry(shard)) and entry.key):
            continue
        if _is_set_aside(shard, account, redo):
            account.move(entry, replace(entry, shard=f"{entry.shard}{entry.generation:04}"))
        elif redo:  # The next call then needs no `redo`.
            reopened.append(replace(entry, key=shard.key, settings=account.settings))
        else:
            reopened.append(entry)
    account.folder.ledger.reopen(reopened)


def _is_set_aside(shard: Shard, account: Account, redo: bool) -> bool:
    """The parts of a changed file have other bounds, so only all of them can be compared."""
    entry = account.entry(shard)
    is_part = bool(account.files and shard.part and not source_of(shard.path).grows)
    has_changed = bool(entry and entry.key != shard.key and account.has_documents_of(entry))
    return is_part and has_changed and not redo


def retire_former_shards(
    corpus: list[Shard], account: Account, options: RunOptions, summary: Summary
) -> None:
    """Those of a file that is now divided or named otherwise, once all its new shards are done."""
    names = {shard.name for shard in corpus}
    undone = {file_in_name(shard.name) for shard in corpus if not account.counts_if_done(shard)}
    whole = [shard for shard in corpus if file_in_name(shard.name) not in undone]
    found = predecessors(account, whole)
    for entries in found.values():
        if former := [entry for entry in entries if entry.shard not in names]:
            new = [entry for entry in entries if entry.shard in names]
            held = list(filter(account.has_documents_of, former)) if account.files else []
            if cause := _replaced(held, True, account, options).shortfall(_total(new)):
                summary.errors.append(kept_message(new[0].file, cause))
                account.retire(new)
            else:
                account.retire(former)
    known = {entry.shard for entry in account.folder.ledger.entries(account.destination)} | names
    account.discard_outputs(
        name for name in account.outputs.keys() - known if file_in_name(name) in found
    )


def _replaced(
    entries: list[Entry], file_has_changed: bool, account: Account, options: RunOptions
) -> Replaced:
    if options.redo:
        return Replaced(_total(entries), options.max_failed)
    flags_have_changed = any(account.changes_since(entry) - {EXTRACTION} for entry in entries)
    return Replaced(_total(entries), options.max_failed, file_has_changed, flags_have_changed)


def _total(entries: list[Entry]) -> Counts:
    """Without revisits, whose documents are replaced in a step of their own."""
    return sum_of((e.counts or e.earlier for e in entries), (e.resolved for e in entries))
