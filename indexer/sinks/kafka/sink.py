"""A Kafka topic: a protobuf message for each document, keyed by its UUID."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from confluent_kafka import KafkaError, KafkaException, Message, Producer
from confluent_kafka.admin import NewTopic  # type: ignore[attr-defined]

from indexer.common.errors import SetupError, SinkError
from indexer.document.capture import Origin
from indexer.document.document import Document
from indexer.document.protobuf import to_message
from indexer.document.tally import Tally
from indexer.servers.kafka.brokers import (
    ANSWER_SECONDS,
    FORMAT_HEADER,
    FORMAT_VERSION,
    Admin,
    Brokers,
    Refused,
    Topic,
    check_topic_name,
)
from indexer.sinks.sink import Sink, Write

logger = logging.getLogger(__name__)

TOPIC_MESSAGE_BYTES = 8 * 2**20
"""After compression. Kafka's usual 1 MB would refuse long pages."""

_DEFAULTS = {
    "compression.type": "zstd",
    # As Java's clients do, so that their messages with the same key reach the same partition.
    "partitioner": "murmur2_random",
    "linger.ms": 50,
    # The client judges a message before compression.
    "message.max.bytes": 64 * 2**20,
    "queue.buffering.max.kbytes": 64 * 2**10,
}
_FIXED = {"enable.idempotence": True, "acks": "all"}
_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)
# As many workers can read the topic at once. Most brokers would choose one.
_PARTITIONS = 16
_BROKERS_CHOICE = -1


@dataclass
class KafkaSink(Sink):
    """It is never asked what it holds: that retention removes messages is no loss."""

    brokers: Brokers
    topic: str
    index_shards: int | None = None
    """The partitions of a topic that it creates."""
    _identity: str = field(default="", init=False)
    _producer: Producer | None = field(default=None, init=False)
    """Kept from one shard to the next, since connecting takes up to a second."""

    def __post_init__(self) -> None:
        check_topic_name(self.topic)

    def prepare(self) -> str:
        admin = Admin(self.brokers)
        topic = admin.topic(self.topic) or self._create(admin)
        if self.index_shards and self.index_shards != topic.partitions:
            logger.warning(
                "The topic %s exists, and keeps its partitions: %d.", self.topic, topic.partitions
            )
        self._identity = topic.identity
        return topic.identity

    def attach(self) -> str:
        if not (topic := Admin(self.brokers).topic(self.topic)):
            raise SetupError(f"The topic {self.topic} is gone. Run `warcdex index` again.")
        return topic.identity

    @contextmanager
    def open(self, name: str, tally: Tally) -> Iterator[Write]:
        # After an error it is not kept, and neither is what it has not sent.
        producer, self._producer = self._producer, None
        if producer is None:
            producer = self.brokers.client(Producer, _DEFAULTS, _FIXED)
        sender = _Sender(producer, self, tally)
        try:
            yield sender.write
            sender.finish()
        except BaseException as error:
            with suppress(KafkaException):
                producer.purge(blocking=False)
            if isinstance(error, KafkaException):
                raise self.stopped_by(error.args[0]) from None
            raise
        self._producer = producer

    def finish(self, complete: bool) -> None:
        # A producer would go on writing to a new topic of the same name.
        if complete and self._identity and self.attach() != self._identity:
            raise SinkError(
                f"The topic {self.topic} was made anew during the run. Run the same command again."
            )

    def stopped_by(self, error: KafkaError) -> SinkError:
        reason = self.brokers.said(error)
        if error.code() == KafkaError._MSG_TIMED_OUT:
            reason = f"it has acknowledged nothing for {self.brokers.patience:g} s"
        return SinkError(
            f"{self.brokers} does not take documents for {self.topic}: {reason}. "
            "Put that right, then run the same command again."
        )

    def _create(self, admin: Admin) -> Topic:
        new = NewTopic(
            self.topic,
            self.index_shards or _PARTITIONS,
            _BROKERS_CHOICE,
            config={"max.message.bytes": str(TOPIC_MESSAGE_BYTES)},
        )
        asked = admin.client.create_topics([new], request_timeout=3 * ANSWER_SECONDS)
        try:
            admin.answer(asked[self.topic], f"create the topic {self.topic}")
        except Refused as refusal:
            if refusal.code != KafkaError.TOPIC_ALREADY_EXISTS:  # Another batch was first.
                raise SetupError(f"{refusal} Have it created, or name another `topic`.") from None
        # Brokers learn of it a moment after their controller.
        for _ in range(10 * ANSWER_SECONDS):
            if topic := admin.topic(self.topic):
                return topic
            time.sleep(0.1)
        raise SinkError(f"The new topic {self.topic} is not ready. Run the same command again.")


class _Page(NamedTuple):
    origin: Origin
    id: str
    uuid: str


class _Sender:
    """The documents of one shard. The producer itself retries, and reports what came of each."""

    def __init__(self, producer: Producer, sink: KafkaSink, tally: Tally) -> None:
        self._producer, self._sink, self._tally = producer, sink, tally
        self._suspects: list[tuple[_Page, bytes]] = []
        self._error: KafkaError | None = None

    def write(self, document: Document) -> None:
        try:
            value = to_message(document.flat()).SerializeToString()
        except (TypeError, ValueError) as error:
            self._tally.fail(document.origin, document.id, f"Protobuf cannot hold it: {error}")
            return
        self._send(_Page(document.origin, document.id, document.uuid), value, alone=False)
        self._serve(0)
        if self._suspects:
            self.finish()

    def finish(self) -> None:
        """A batch that is too large is refused whole, so its messages are tried one by one."""
        self._drain()
        suspects, self._suspects = self._suspects, []
        for page, value in suspects:
            self._send(page, value, alone=True)
            self._drain()

    def _send(self, page: _Page, value: bytes, alone: bool) -> None:
        while True:
            try:
                return self._producer.produce(
                    self._sink.topic,
                    value,
                    page.uuid,
                    headers=[(FORMAT_HEADER, str(FORMAT_VERSION))],
                    on_delivery=partial(self._delivered, page, alone),
                )
            except BufferError:
                if not len(self._producer):  # The queue will never have more room.
                    return self._too_large(page, value)
                self._serve(0.1)
            except KafkaException as error:
                if error.args[0].code() in _TOO_LARGE:
                    return self._too_large(page, value)
                raise

    def _delivered(
        self, page: _Page, alone: bool, error: KafkaError | None, message: Message
    ) -> None:
        if error is None:
            self._tally.indexed += 1
        elif error.code() not in _TOO_LARGE:
            self._error = self._error or error
        elif alone:
            self._too_large(page, message.value() or b"")
        else:
            self._suspects.append((page, message.value() or b""))

    def _too_large(self, page: _Page, value: bytes) -> None:
        reason = (
            f"Its {len(value):,} bytes are too many for the topic {self._sink.topic}; "
            "see the topic's max.message.bytes"
        )
        self._tally.fail(page.origin, page.id, reason)

    def _drain(self) -> None:
        while self._producer.flush(0.2):
            self._serve(0)
        self._serve(0)

    def _serve(self, seconds: float) -> None:
        self._producer.poll(seconds)
        if self._error:
            raise KafkaException(self._error)
