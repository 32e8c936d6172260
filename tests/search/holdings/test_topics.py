"""Documents that came through a topic, and name no archive of their own."""

import pytest
from confluent_kafka import Producer

from indexer.common.errors import SetupError
from indexer.document.capture import Origin
from indexer.document.protobuf import to_message
from indexer.search.holdings.payloads import Places, read_payload
from indexer.sources.inputs import find_shards
from indexer.sources.kafka import messages
from indexer.sources.remote import Access
from tests.kafka import delete_topic, new_topic
from tests.pages import page
from tests.sources.files import looked_up, scanned


def test_messages_are_read_at_their_offsets(kafka, monkeypatch):
    monkeypatch.setattr(messages, "_NEAR_MESSAGES", 5)
    topic, producer = new_topic(kafka), Producer({"bootstrap.servers": kafka.address})
    for number in range(40):
        document = page(number, f"Text {number}.", file="")
        producer.produce(topic, to_message(document.flat()).SerializeToString())
    assert producer.flush(60) == 0
    (shard,) = find_shards([url := f"kafka://{kafka.address}/{topic}"]).shards
    records = scanned(shard)
    wanted = [Origin(shard.source_file, offset) for offset in (39, 2, 4, 20)]
    found = looked_up(shard, [*wanted, Origin(shard.source_file, 40)])
    assert found == {origin: records[origin] for origin in wanted}

    # These settings cannot work, so they show whether they are used.
    document, access = found[wanted[-1]].capture.document, Access(kafka={"no.such": "setting"})
    assert read_payload(None, document, Places(access=access)).body == b"Text 20."
    with pytest.raises(SetupError, match="refuses `kafka_config`"):
        read_payload(None, document, Places(moved=(url,), access=access))
    delete_topic(kafka, topic)
