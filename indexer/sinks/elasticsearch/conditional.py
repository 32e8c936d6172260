"""Writes to documents that an index holds, on the condition that they are as they were seen."""

import json
import logging
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate
from threading import Event

from elasticsearch import ApiError, AuthorizationException, BadRequestError, Elasticsearch

from indexer.servers.elasticsearch.connection import refusal
from indexer.sinks.elasticsearch.contact import Contact
from indexer.sinks.store import Fields
from indexer.sinks.turns import HEAVY_BYTES, taking_turns

logger = logging.getLogger(__name__)

_CONFLICT, _TOO_LARGE = 409, 413
_WRITTEN = ",".join(f"items.*.{part}" for part in ("status", "error", "_seq_no", "_primary_term"))
_REMEMBERED, _NOT_AT_ALL = "gc_deletes", "-1"


def conditional(
    action: str, state: Fields, by_version: bool, source: Fields | None = None
) -> bytes:
    """With its version a document keeps its place among the captures of its address."""
    condition = {"if_seq_no": state["_seq_no"], "if_primary_term": state["_primary_term"]}
    if by_version:
        condition = {"version": state["_version"], "version_type": "external_gte"}
    parts = [{action: {"_id": state["_id"], **condition}}, *([source] if source else [])]
    text = "".join(f"{json.dumps(part, ensure_ascii=False)}\n" for part in parts)
    return text.encode(errors="backslashreplace")


class ConditionalWriter:
    def __init__(self, contact: Contact, most_bytes: int) -> None:
        self._contact, self._most_bytes = contact, most_bytes

    @cached_property
    def forgets_deletions(self) -> bool:
        """A server remembers a deleted version for a minute, and refuses older captures so long."""

        def arrange(client: Elasticsearch, name: str) -> bool:
            if self._contact.destination.find(client).settings.get(_REMEMBERED) == _NOT_AT_ALL:
                return True
            try:
                client.indices.put_settings(index=name, settings={_REMEMBERED: _NOT_AT_ALL})
            except (AuthorizationException, BadRequestError) as error:
                logger.warning(
                    "For a minute after a page is deleted, '%s' takes no older capture of it. "
                    "To avoid that, have its setting index.gc_deletes set to -1 (%s).",
                    name,
                    refusal(error),
                )
                return False
            return True

        return self._contact.ask_index(arrange)

    def write(self, lines: list[bytes]) -> list[Fields]:
        """The answer to each, of which the only error is that its condition has failed."""
        results: dict[int, Fields] = {}
        refusals = replace(self._contact.refused)
        while left := [at for at in range(len(lines)) if at not in results]:
            sizes = accumulate(len(lines[at]) for at in left)
            sent = left[: max(sum(size <= self._most_bytes for size in sizes), 1)]
            send = partial(self._send, [lines[at] for at in sent])
            answers, migrating = self._contact.ask_index(send)
            cause = ""
            for at, got in zip(sent, answers, strict=False):
                if "error" in got and got["status"] != _CONFLICT:
                    cause = self._contact.passing_cause(got, migrating)
                else:
                    results[at] = got
                    refusals.reset()
            if cause:
                self._contact.pause(refusals, cause)
        return [results[at] for at in range(len(lines))]

    def _send(
        self, lines: list[bytes], client: Elasticsearch, index: str
    ) -> tuple[list[Fields], bool]:
        """The answers, if these were not too many, and whether a migration holds them up."""
        body = b"".join(lines)
        try:
            with taking_turns(self._contact.destination.server, len(body) > HEAVY_BYTES, Event()):
                answer = client.bulk(
                    index=index,
                    operations=body,  # type: ignore[arg-type]
                    filter_path=_WRITTEN,
                    pipeline="_none",  # The documents have been through it already.
                )
        except ApiError as error:
            if error.status_code != _TOO_LARGE or len(lines) == 1:
                raise
            self._most_bytes = len(body) // 2
            return [], False
        results = self._contact.results(answer.body, len(lines))
        return results, self._contact.waits_for_migration(client, results)
