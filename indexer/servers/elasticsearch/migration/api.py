"""The steps of a migration, and `migrate_index` of the Python API."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from elasticsearch import ApiError, Elasticsearch, TransportError

from indexer.cluster.progress import OnProgress
from indexer.common.backoff import Backoff
from indexer.common.errors import SetupError, WarcdexError
from indexer.document.document import FORMAT_VERSION
from indexer.servers.elasticsearch.connection import Server, describe, session
from indexer.servers.elasticsearch.counting import count_all, refresh_whole
from indexer.servers.elasticsearch.index import Index, existing_index
from indexer.servers.elasticsearch.mapping import format_version
from indexer.servers.elasticsearch.migration.checking import (
    await_replicas,
    drop_deleted,
    verified_count,
)
from indexer.servers.elasticsearch.migration.copying import Copier, SetbackError
from indexer.servers.elasticsearch.migration.planning import (
    Plan,
    check_room,
    index_to_migrate,
    is_current,
    plan_for,
)
from indexer.servers.elasticsearch.migration.settings import NO_REPLICAS, own_settings
from indexer.servers.elasticsearch.migration.successor import OvertakenError, Successor
from indexer.servers.elasticsearch.names import check_index_name
from indexer.servers.elasticsearch.plugins import common_plugins
from indexer.servers.elasticsearch.security import Security
from indexer.servers.elasticsearch.takedown_log import takedowns_of
from indexer.servers.elasticsearch.takedowns import IndexHolder

logger = logging.getLogger(__name__)

Outcome = Literal["migrated", "current", "abandoned", "not begun"]

_FEW_WRITES = 1000


@dataclass(frozen=True)
class Migration:
    index: str
    outcome: Outcome
    format_version: int
    """As the index has it now."""
    stored_as: str
    """The index that the name stands for."""
    documents: int
    copied: int = 0
    """By this call."""


def migrate_index(
    index: str = "warcdex",
    *,
    es: str | Sequence[str] = (),
    security: Security | None = None,
    parallel: int = 4,
    abandon: bool = False,
    on_progress: OnProgress | None = None,
) -> Migration:
    """Bring an index up to the current format. Call it again to resume."""
    check_index_name(index)
    if parallel < 1:
        raise SetupError("`parallel` must be at least 1.")
    server = Server.at(es, security)
    with session(server) as client:
        old = index_to_migrate(client, index)
        plugins, new = common_plugins(client), Successor(client, old)
        outcome: Outcome | None = None
        if abandon:
            outcome = "abandoned" if new.abandon() else "not begun"
        elif is_current(old, plugins) and not new.exists():
            outcome = "current"
        if outcome:
            refresh_whole(client, old.name)
            version, count = format_version(old.mapping), count_all(client, old.name)
            return Migration(index, outcome, version, old.name, count)
        copier = Copier(client, old, new, parallel, on_progress or (lambda _: None))
        count = _Migrator(client, old, plugins, new, copier).run(server)
        return Migration(index, "migrated", FORMAT_VERSION, new.name, count, copier.pages)


@dataclass
class _Migrator:
    _client: Elasticsearch
    _old: Index
    _plugins: frozenset[str] | None
    _new: Successor
    _copier: Copier
    _count: int | None = None
    """Once it is verified."""

    def run(self, server: Server) -> int:
        """Returns the number of documents."""
        for level, notice in plan_for(self._old, self._plugins).notices:
            logger.log(level, notice)
        check_room(self._client, self._old, self._new.name)
        try:
            return self._persist(server)
        except BaseException:
            self._let_go()
            raise

    def _persist(self, server: Server) -> int:
        backoff, pages = Backoff(), 0
        while True:
            try:
                return self._attempt()
            except (ApiError, TransportError, SetbackError) as error:
                if isinstance(error, ApiError) and not _may_pass(error.status_code):
                    raise
                cause = str(error) if isinstance(error, SetbackError) else describe(error, server)
            if self._copier.pages > pages:
                pages = self._copier.pages
                backoff.reset()
            logger.debug(cause)
            if not backoff.wait():
                raise WarcdexError(f"{backoff.gave_up(cause)} The same command goes on from here.")
            self._copier.slow_down()

    def _attempt(self) -> int:
        """Can begin at whatever point an earlier one, or an earlier call, has ended."""
        # The answer to the switch may have been lost.
        if (
            self._count is None
            or existing_index(self._client, self._old.name).name != self._new.name
        ):
            plan = self._begin()
            self._copy()
            self._finish(plan)
        with suppress(ApiError, TransportError):
            self._new.drop_state()
        assert self._count is not None
        return self._count

    def _begin(self) -> Plan:
        is_first, exists = not self._new.alias, self._new.claim()
        plan = plan_for(self._current(), self._plugins)
        if exists and self._new.state.digest != plan.digest:
            logger.warning(
                "The mapping of '%s' has changed, so the copy begins anew.", self._old.name
            )
            self._new.delete()
            exists = False
        if not exists:
            self._new.create(plan)
        if is_first:
            doing = "Going on with the copy of" if exists else "Copying"
            logger.info("%s '%s' into '%s'.", doing, self._old.name, self._new.name)
        self._new.unblock_old()
        self._new.prepare(plan)
        return plan

    def _copy(self) -> None:
        """All that can be done while the old index takes writes."""
        self._chase()
        settings = own_settings(self._current())
        self._new.change({name: settings.get(name) for name in NO_REPLICAS})
        await_replicas(self._client, self._old.name, self._new.name)
        drop_deleted(self._client, self._old.name, self._new.name)
        self._chase()

    def _chase(self) -> None:
        """Until few writes are left, or they come as fast as they are copied."""
        behind = self._copier.catch_up()
        while behind > _FEW_WRITES and (left := self._copier.catch_up()) < behind:
            behind = left

    def _finish(self, plan: Plan) -> None:
        self._new.block_old(self._current())
        self._copier.catch_up(blocked=True)
        if plan_for(old := self._current(), self._plugins).digest != plan.digest:
            raise SetbackError(f"The mapping of '{old.name}' keeps changing.")
        count = verified_count(self._client, old, self._new, self._copier)
        # Someone may have lifted the block.
        if self._copier.catch_up(blocked=True):
            raise SetbackError(f"The index '{old.name}' takes writes although it is blocked.")
        self._count = count - self._hand_on_takedowns()
        self._new.switch(self._current(), plan)

    def _hand_on_takedowns(self) -> int:
        """Returns the number of pages that the old index has, though its rules cover them."""
        copy = IndexHolder(self._client, self._new.index().name)
        wanted, held = takedowns_of(self._current().mapping), copy.rules()
        changed = [rule for rule in wanted if rule != held.rules.get(rule.name)]
        copy.change(changed, list(held.without(wanted)))
        return copy.sweep(wanted)

    def _current(self) -> Index:
        if (old := existing_index(self._client, self._old.name)).uuid != self._old.uuid:
            raise OvertakenError(self._old.name)
        return old

    def _let_go(self) -> None:
        """Ends the server's work, and gives the old index its writes back."""
        try:
            if self._new.alias and self._new.claim():
                self._new.unblock_old()
        except OvertakenError:
            pass
        except (ApiError, TransportError):
            if self._new.state.blocking:
                logger.warning(
                    "The index '%s' takes no writes until you run this command again, or give it "
                    "`abandon`.",
                    self._old.name,
                )


def _may_pass(status: int) -> bool:
    # A node that is starting knows no accounts and no indexes yet.
    return status in (401, 404, 408, 429) or status >= 500
