"""A Kafka topic."""

from dataclasses import dataclass
from functools import cached_property

from indexer.common.errors import SetupError
from indexer.common.extras import require_extra
from indexer.common.settings import Texts, setting
from indexer.common.storage import fingerprint
from indexer.sinks.destination import ShardedDestination, SinkOptions
from indexer.sinks.sink import Sink


@dataclass(frozen=True, kw_only=True)
class TopicDestination(ShardedDestination):
    kind = "kafka"
    chosen_by = "kafka"
    verb = "sent"

    kafka: Texts = setting((), "BROKERS", "Kafka in place of `es`: HOST:PORT,…", kept=True)
    topic: str = setting("", "NAME", "The topic, with `kafka`.", kept=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.kafka and self.topic):
            raise SetupError(
                "`kafka` and `topic` go together. Write `kafka=HOST:PORT` `topic=NAME`."
            )

    @cached_property
    def brokers(self) -> str:
        require_extra("kafka", "`kafka`")
        from indexer.servers.kafka.brokers import broker_list

        return broker_list(self.kafka)

    def __str__(self) -> str:
        return f"the topic {self.topic} on {self.brokers}"

    def name_and_place(self) -> tuple[str, str]:
        return self.topic, fingerprint(self.kind, self.brokers)

    def open(self, options: SinkOptions) -> Sink:
        self.refuse_field_style(options)
        require_extra("kafka", "`kafka`")
        from indexer.servers.kafka.brokers import Brokers
        from indexer.sinks.kafka.sink import KafkaSink

        brokers = Brokers.at(self.brokers, options.kafka_config)
        return KafkaSink(brokers, self.topic, self.index_shards)
