import pytest
from confluent_kafka import KafkaError, KafkaException

from indexer.sources.kafka.consumer_groups import _answer


def test_a_coordinator_that_is_still_loading_is_asked_again_and_a_refusal_is_not():
    """A real broker answers so only for a moment after its first start."""
    codes = [KafkaError.NOT_COORDINATOR, None, KafkaError.GROUP_AUTHORIZATION_FAILED, None]

    def ask():
        if code := codes.pop(0):
            raise KafkaException(KafkaError(code))
        return []

    assert _answer(ask) == []
    with pytest.raises(KafkaException, match="GROUP_AUTHORIZATION_FAILED"):
        _answer(ask)
