"""Talking to Kafka's brokers. Importing this takes the extra."""

import logging
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, NamedTuple, Self, TypeVar

from confluent_kafka import IsolationLevel, KafkaError, KafkaException, TopicCollection
from confluent_kafka import TopicPartition as Place
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]

from indexer.common.backoff import Backoff
from indexer.common.errors import SetupError
from indexer.servers.kafka.properties import SECRET, read_properties

Result = TypeVar("Result")

FORMAT_HEADER, FORMAT_VERSION = "warcdex-format", 1
"""In version 1, a message's value is one Document of warcdex.proto.

Further fields do not raise it: older readers pass over them, and would refuse a higher version.
"""
ANSWER_SECONDS = 10

_PATIENCE_MS = "120000"
# A name may have several addresses, of which the first refuses.
_REFUSED_SECONDS = 2
_BROKER = re.compile(
    r"(?:(?:kafka|plaintext)://)?(?P<host>[\w.-]+|\[[\da-f:.]+\])(?::(?P<port>[0-9]{1,5}))?/?"
)
_TOPIC = re.compile(r"(?!\.\.?$)[A-Za-z0-9._-]{1,249}")
_NO_TOPIC_ID = "A" * 22
_NO_LEADER_YET = (
    *(KafkaError.NOT_LEADER_FOR_PARTITION, KafkaError.LEADER_NOT_AVAILABLE),
    *(KafkaError.OFFSET_NOT_AVAILABLE, KafkaError.UNKNOWN_TOPIC_OR_PART),
)
# librdkafka writes to the terminal unless it has a logger. This one is outside the hierarchy.
_UNHEARD = logging.Logger("librdkafka")
_UNHEARD.addHandler(logging.NullHandler())


def broker_list(brokers: str | Sequence[str]) -> str:
    """The same text, however the same brokers were typed."""
    typed = brokers if isinstance(brokers, str) else ",".join(brokers)
    if "@" in typed:
        raise SetupError("A broker's address cannot hold an account. Put it into `kafka_config`.")
    addresses = set()
    for word in re.findall(r"[^\s,;]+", typed) or [typed]:
        broker = _BROKER.fullmatch(word.lower())
        if not broker or not 0 < (port := int(broker["port"] or 9092)) < 2**16:
            tls = ", and set security.protocol in `kafka_config`" * ("ssl://" in word.lower())
            raise SetupError(f"{word!r} is not the address of a broker. Write HOST:PORT{tls}.")
        addresses.add(f"{broker['host']}:{port}")
    return ",".join(sorted(addresses))


def check_topic_name(name: str) -> None:
    if not _TOPIC.fullmatch(name):
        raise SetupError(
            f"{name!r} cannot be the name of a topic. Use up to 249 of a-z, A-Z, 0-9, ., _ and -."
        )


@dataclass(frozen=True)
class Brokers:
    addresses: str
    properties: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def at(cls, brokers: str, config_file: str | PathLike[str] | None = None) -> Self:
        return cls(broker_list(brokers), read_properties(config_file) if config_file else {})

    def __str__(self) -> str:
        return f"Kafka at {self.addresses}"

    @property
    def patience(self) -> float:
        """The seconds for which an outage is waited out."""
        return int(self.properties.get("message.timeout.ms", _PATIENCE_MS)) / 1000 or float("inf")

    def client(
        self,
        kind: Callable[[dict[str, Any]], Result],
        defaults: Mapping[str, object],
        fixed: Mapping[str, object],
    ) -> Result:
        """The user's properties take the place of `defaults`."""
        usual = {"client.id": "warcdex", "message.timeout.ms": _PATIENCE_MS}
        always = {
            "bootstrap.servers": self.addresses,
            "allow.auto.create.topics": False,
            "enable.metrics.push": False,
            "logger": _UNHEARD,
        }
        try:
            return kind({**usual, **defaults, **self.properties, **always, **fixed})
        except KafkaException as error:
            reason = self.said(error.args[0])
        except (TypeError, ValueError) as error:
            reason = self._hidden(str(error))
        raise SetupError(f"Kafka's client refuses `kafka_config`: {reason}. Correct the file.")

    def said(self, error: KafkaError) -> str:
        """Without librdkafka's account of its own state."""
        text = re.sub(r"^\w*:?/*\S+/\w+: | \(after \d+ms.*", "", error.str() or "", flags=re.DOTALL)
        return self._hidden(" ".join(text.split()).rstrip(".?"))

    def _hidden(self, text: str) -> str:
        for name, value in self.properties.items():
            if value and SECRET.fullmatch(name):
                text = text.replace(value, "***")
        return text


class Topic(NamedTuple):
    name: str
    identity: str
    """Changes when the topic is made anew."""
    partitions: int


class Refused(SetupError):
    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.code = code


class Admin:
    """Asks the brokers. What gets no answer within seconds raises SetupError."""

    def __init__(self, brokers: Brokers) -> None:
        self.brokers = brokers
        self._errors: list[KafkaError] = []
        self.client = brokers.client(AdminClient, {}, {"error_cb": self._errors.append})

    def topic(self, name: str) -> Topic | None:
        asked = self.client.describe_topics(TopicCollection([name]), request_timeout=ANSWER_SECONDS)
        try:
            found = self.answer(asked[name], f"describe the topic {name}")
        except Refused as refusal:
            if refusal.code == KafkaError.UNKNOWN_TOPIC_OR_PART:
                return None
            raise
        identity = str(found.topic_id)
        if identity == _NO_TOPIC_ID:  # Before Kafka 2.8.
            cluster = self.client.describe_cluster(request_timeout=ANSWER_SECONDS)
            identity = f"{self.answer(cluster, 'name its cluster').cluster_id}/{name}"
        return Topic(name, f"kafka-{identity}", len(found.partitions))

    def spans(self, topic: str, partitions: Iterable[int]) -> list[range]:
        """The offsets that each partition holds, up to its first open transaction."""
        places = [Place(topic, number) for number in partitions]

        def offsets(end: Any) -> list[int]:
            asked = self.client.list_offsets(
                dict.fromkeys(places, end),
                isolation_level=IsolationLevel.READ_COMMITTED,
                request_timeout=ANSWER_SECONDS,
            )
            return [self.answer(asked[each], f"read {topic}").offset for each in places]

        ends: Any = OffsetSpec
        return Backoff(ANSWER_SECONDS, pause=0.2).retry(
            lambda: list(map(range, offsets(ends.earliest()), offsets(ends.latest()))),
            Refused,
            lambda refusal: refusal.code in _NO_LEADER_YET,
        )

    def answer(self, future: "Future[Any]", action: str) -> Any:
        started = time.monotonic()
        self._errors.clear()
        while not future.done():
            self.client.poll(0.01)
            codes = {error.code() for error in self._errors}
            if (
                KafkaError._ALL_BROKERS_DOWN in codes
                and time.monotonic() - started > _REFUSED_SECONDS
            ):
                raise self._unreachable()
        try:
            return future.result()
        except KafkaException as failure:
            error = failure.args[0]
        if error.code() in (KafkaError._TIMED_OUT, KafkaError._TRANSPORT):
            raise self._unreachable()
        raise Refused(
            f"{self.brokers} refuses to {action}: {self.brokers.said(error)}.", error.code()
        )

    def _unreachable(self) -> SetupError:
        causes = [each for each in self._errors if each.code() != KafkaError._ALL_BROKERS_DOWN]
        reason = self.brokers.said(causes[-1]) if causes else "it does not answer"
        remedy = "Check the address, and `kafka_config` if the brokers want TLS or a password."
        if causes and causes[-1].code() == KafkaError._AUTHENTICATION:
            remedy = "Check the account and sasl.mechanism in `kafka_config`."
        elif "certificate verify failed" in reason:
            reason = "its certificate is not trusted, or is for another name"
            remedy = "Check ssl.ca.location in `kafka_config`."
        return SetupError(f"Cannot reach {self.brokers}: {reason}. {remedy}")
