"""Gives tables the columns that the user has named, and looks at them before a run."""

import logging
from dataclasses import replace

from indexer.common.errors import InputError, SetupError
from indexer.document.shard import Columns, Shard
from indexer.sources.formats import is_named_like_archive
from indexer.sources.inputs import open_archive
from indexer.sources.options import TableOptions
from indexer.sources.remote import Access, is_url
from indexer.sources.tables.columns import UnclearColumns

logger = logging.getLogger(__name__)

_CHECKED_FILES = 3


def columns_of(options: TableOptions) -> Columns:
    typed = (getattr(options, f"{role}_column") for role in Columns._fields)
    return Columns(*(str(name or "").strip() for name in typed))


def with_columns(shards: list[Shard], options: TableOptions) -> list[Shard]:
    columns = columns_of(options)
    return [replace(shard, columns=columns) for shard in shards] if any(columns) else shards


def check_tables(shards: list[Shard], access: Access) -> None:
    """Unclear columns are a wrong call, unless that file is a stray among inputs that will do."""
    first, unclear = shards[:_CHECKED_FILES], []
    for shard in first:
        if is_url(shard.path) or is_named_like_archive(shard.path):
            continue
        try:
            with open_archive(shard, access) as archive:
                columns = archive.table_columns()
        except UnclearColumns as error:
            unclear.append(str(error))
        except InputError:  # Its task will say why.
            continue
        else:
            if columns and not columns.keys() & {"id", "url"}:
                logger.warning(
                    "%s has no column that is named like an id, so its rows get ids from their "
                    "texts. `id_column` names one.",
                    shard.source_file,
                )
    if len(unclear) == len(first):
        raise SetupError(unclear[0])
