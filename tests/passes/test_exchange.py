import random
from collections import defaultdict

import pytest

from indexer.passes import exchange
from indexer.passes.exchange import deliver, send_messages
from indexer.passes.relays import divided, plan_relays
from tests.inline import InlinePool


@pytest.mark.parametrize("seed", range(12))
def test_each_address_gets_its_messages_in_the_order_of_the_senders(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(exchange, "FAN_IN", chance.choice([2, 3, 5]))
    monkeypatch.setattr(exchange, "_JOINED_BYTES", chance.choice([1, 20, 2**18]))
    files, expected = [tmp_path / str(n) for n in range(chance.randrange(20))], defaultdict(list)
    for path in files:
        addresses = sorted(chance.choices(range(40), k=chance.choice([0, 3, 90])))
        messages = [(address, [address, chance.random()]) for address in addresses]
        send_messages(path, messages)
        for address, message in messages:
            expected[address].append(message)

    receivers = divided(range(40), chance.randint(1, 40))
    inboxes = deliver(InlinePool(), files, receivers, tmp_path)
    for inbox, addresses in zip(inboxes, receivers, strict=True):
        received = sorted(inbox.messages(), key=lambda message: message[0])
        assert received == [message for address in addresses for message in expected[address]]
    assert deliver(InlinePool(tasks=0), files, receivers, tmp_path) == inboxes


@pytest.mark.parametrize("tasks", [129, 1000])
def test_no_task_reads_more_than_a_few_files(tmp_path, tasks):
    (relays,), inputs = plan_relays([tmp_path / str(n) for n in range(tasks)], tasks, 128, tmp_path)
    assert len(relays) < 1.1 * tasks
    assert max(map(len, [*inputs, *(relay.inputs for relay in relays)])) < tasks**0.5 + 1
