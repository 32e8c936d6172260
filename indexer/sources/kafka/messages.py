"""Reads a range of a Kafka partition. Importing this takes the extra."""

import re
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from typing import Any

from confluent_kafka import Consumer, KafkaError, Message, TopicPartition
from google.protobuf.message import DecodeError

from indexer.common.errors import ClusterError, InputError, SetupError
from indexer.document.capture import Origin
from indexer.document.document import Flat
from indexer.document.field_style import canonical_uuid
from indexer.document.protobuf import DocumentMessage, from_message
from indexer.document.shard import Shard
from indexer.document.tally import Skip, Tally
from indexer.servers.kafka.brokers import FORMAT_HEADER, FORMAT_VERSION, Admin, Refused
from indexer.sources.kafka.topics import MESSAGE_BYTES, Partition, count_expired
from indexer.sources.record import Record
from indexer.sources.remote import Access
from indexer.sources.source import Archive
from indexer.sources.tables.records import exported_records
from indexer.sources.tables.rows import Row

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# To read so many messages costs about as long as a new consumer.
_NEAR_MESSAGES = 2000
_DEFAULTS = {
    "queued.max.messages.kbytes": 16 * 2**10,
    "fetch.queue.backoff.ms": 10,
    # Closing waits for the last fetch, which at the end of a partition finds nothing.
    "fetch.wait.max.ms": 50,
}
_FIXED = {
    # The client wants a group, though it joins none and commits nothing.
    "group.id": "warcdex",
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "error",
    "isolation.level": "read_committed",
}
_LASTING = (
    *(KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError._BAD_COMPRESSION, KafkaError._BAD_MSG),
    *(KafkaError._NOT_IMPLEMENTED, KafkaError._FATAL),
)


def _is_document(flat: Flat) -> bool:
    """Messages of other types may well decode."""
    has_text = flat.keys() & {"title", "body", "full_body"}
    return bool(has_text and _UUID.fullmatch(canonical_uuid(flat.get("uuid", ""))))


class Messages(Archive):
    description = "a partition of a Kafka topic"

    def __init__(self, shard: Shard, access: Access) -> None:
        self._shard, self._partition = shard, Partition.of(shard)
        self._next = self._end = 0
        self._brokers = self._partition.brokers(access)
        self._admin, self._open = Admin(self._brokers), ExitStack()
        self._waiting_since = time.monotonic()

    def close(self) -> None:
        self._open.close()

    def records(self, tally: Tally, on_read: Callable[[int], None] | None) -> Iterator[Record]:
        return self._records_in(self._shard.offsets, tally, on_read)

    def records_at(self, origins: Collection[Origin]) -> Iterator[Record]:
        held, wanted, spans = self._held(), set(origins), list[range]()
        for offset in sorted(origin.offset for origin in wanted if origin.offset in held):
            is_near = spans and offset - spans[-1].stop < _NEAR_MESSAGES
            spans.append(range(spans.pop().start if is_near else offset, offset + 1))
        for span in spans:
            yield from (r for r in self._records_in(span, Tally(), None) if r.origin in wanted)
            self._open.close()

    def _records_in(
        self, span: range, tally: Tally, on_read: Callable[[int], None] | None
    ) -> Iterator[Record]:
        self._next, self._end = span.start, span.stop
        for offset, message in self._messages(tally):
            origin = Origin(self._shard.source_file, offset, 0)
            if on_read:
                on_read((offset - span.start) * MESSAGE_BYTES)
            if (value := message.value()) is None:
                tally.records += 1
                tally.skip(Skip.TOMBSTONE)
                continue
            is_ours = self._has_our_header(message)
            try:
                flat = from_message(DocumentMessage.FromString(value))
            except (DecodeError, ValueError):
                flat = {}
            if flat and (is_ours or _is_document(flat)):
                yield from exported_records([Row(origin, "the message", flat)], tally)
            else:
                tally.lose(origin, "the message is no Document of warcdex.proto with UUID and text")

    def _has_our_header(self, message: Message) -> bool:
        headers: Any = message.headers() or ()
        version = dict(headers).get(FORMAT_HEADER)
        if version and version.isdigit() and float(version) > FORMAT_VERSION:
            raise InputError(
                f"{self._shard.source_file}, offset {message.offset()}, has a message format "
                f"newer than {FORMAT_VERSION}. Upgrade warcdex."
            )
        return bool(version)

    def _messages(self, tally: Tally) -> Iterator[tuple[int, Message]]:
        """Offsets have gaps where compaction has been, and at the end of each transaction."""
        self._catch_up(tally)
        if self._next == self._end:
            return
        consumer = self._brokers.client(Consumer, _DEFAULTS, _FIXED)
        self._open.callback(consumer.close)
        self._assign(consumer)
        while self._next < self._end and (message := self._poll(consumer, tally)) is not None:
            self._next = (offset := message.offset() or 0) + 1
            yield offset, message
        # The client would have followed the name to a new topic.
        self._waiting_since = time.monotonic()
        self._held()

    def _assign(self, consumer: Consumer) -> None:
        consumer.assign([TopicPartition(self._partition.topic, self._partition.number, self._next)])

    def _poll(self, consumer: Consumer, tally: Tally) -> Message | None:
        """None at the end of the range."""
        self._waiting_since = time.monotonic()
        while self._next < self._end:
            if (message := consumer.poll(0.5)) is not None:
                error = message.error()
                has_offset = error is None or error.code() == KafkaError._PARTITION_EOF
                if has_offset and (message.offset() or 0) >= self._end:
                    break
                if error is None:
                    return message
                if error.code() in _LASTING:
                    reason = self._brokers.said(error)
                    raise InputError(f"Cannot read {self._shard.source_file}: {reason}.")
                self._catch_up(tally)
                self._assign(consumer)
            if self._out_of_patience():
                self._held()
                raise ClusterError(f"{self._brokers} has stopped sending {self._partition.topic}.")
        return None

    def _out_of_patience(self) -> bool:
        return time.monotonic() - self._waiting_since > self._brokers.patience

    def _catch_up(self, tally: Tally) -> None:
        """Passes what retention has removed."""
        held = self._held()
        if held.stop < self._end:
            raise InputError(
                f"{self._shard.source_file} has lost messages from its end, which was at offset "
                f"{self._end:,}. Give a new `run_dir` and `redo` to read it as it is."
            )
        if (first := min(held.start, self._end)) > self._next:
            count_expired(Origin(self._shard.source_file, self._next, 0), first - self._next, tally)
            self._next = first

    def _held(self) -> range:
        while True:
            try:
                topic = self._admin.topic(self._partition.topic)
                if not topic or topic.identity != self._shard.stamp:
                    raise InputError(
                        f"The topic of {self._shard.source_file} was deleted or made anew. "
                        "Run the command that began this run again."
                    )
                return self._admin.spans(topic.name, [self._partition.number])[0]
            except SetupError as error:
                forbidden = isinstance(error, Refused) and error.code in _LASTING
                # This ends the run, since each further shard would wait as long.
                if forbidden or self._out_of_patience():
                    raise ClusterError(str(error)) from None
                time.sleep(0.5)
