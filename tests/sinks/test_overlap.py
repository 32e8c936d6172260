import pickle
import subprocess
import sys
import threading
from itertools import count as numbers

import pytest

from indexer.common.errors import SinkError
from indexer.document.tally import Skip, Tally
from indexer.sinks.elasticsearch.bulk import BulkLimits
from tests.pages import client_for, count, load, page, prepared_sink, write_all
from tests.proxy import FORBIDDEN, proxy

# Only a broken sink waits this long.
NEVER = 60


def on_bulk(interfere):
    return lambda request: interfere(request) if "_bulk" in request.path else None


def senders():
    return [one for one in threading.enumerate() if one.name.startswith("bulk-sender")]


def test_pages_are_taken_and_the_tally_is_left_alone_while_a_request_is_out(es_url, index_name):
    out, gathered, released, tally = threading.Event(), threading.Event(), [], Tally()

    def hold(request):
        out.set()
        released.append(gathered.wait(NEVER))

    with proxy(es_url, on_bulk(hold)) as url:
        sink = prepared_sink(url, index_name, bulk=BulkLimits(docs=5))
        with sink.open("shard", tally) as write:
            for number in range(9):
                write(page(number))
                tally.skip(Skip.NO_TEXT)
                assert number < 4 or out.wait(NEVER)
            gathered.set()
    assert released == [True, True]
    assert (tally.indexed, tally.skipped) == (9, {"no_text": 9})
    assert not senders()


@pytest.mark.parametrize("limits", [BulkLimits(docs=5), BulkLimits(bytes=5 * 21_000)])
def test_no_more_than_two_requests_of_pages_are_held(es_url, index_name, limits):
    made, answered, held = [], [], []

    def documents():
        for number in range(60):
            made.append(number)
            yield page(number, "word " * 2000)

    def watch(request):
        held.append(len(made) - sum(answered))
        answered.append(request.body.count(b"\n") // 2)

    with proxy(es_url, on_bulk(watch)) as url:
        assert load(url, index_name, documents(), bulk=limits).indexed == 60
    assert answered == [5] * 12
    assert max(held) <= 2 * 5 + 1


def test_the_last_write_to_an_id_wins_though_earlier_ones_were_refused(es_url, index_name):
    turn = numbers()
    documents = [page("same", f"Edition {number}.") for number in range(6)]
    with proxy(es_url, on_bulk(lambda _: (429, b"") if next(turn) % 2 == 0 else None)) as url:
        tally = load(url, index_name, documents, bulk=BulkLimits(docs=1))
    assert (tally.indexed, tally.replaced) == (6, 5)
    stored = client_for(es_url).get(index=index_name, id=documents[0].uuid)
    assert stored["_source"] == documents[-1].fields()


def test_a_refusal_stops_the_task_and_what_was_taken_before_is_counted(es_url, index_name):
    turn, tally, written = numbers(), Tally(), []
    with proxy(es_url, on_bulk(lambda _: FORBIDDEN if next(turn) else None)) as url:
        sink = prepared_sink(url, index_name, bulk=BulkLimits(docs=5))
        with pytest.raises(SinkError, match="may not"), sink.open("shard", tally) as write:
            written.extend(write(page(number)) for number in range(100))
        sink.finish(False)
    assert len(written) < 15
    assert tally.indexed == count(es_url, index_name) == 5
    assert not senders()


def test_a_task_that_fails_ends_a_sender_that_would_retry_for_ever(es_url, index_name):
    refused = threading.Event()

    def documents():
        yield page(1)
        assert refused.wait(NEVER)
        raise OSError("The disk is gone.")

    limits = BulkLimits(docs=1, refused_retries=-1, refused_wait=3600)
    with (
        proxy(es_url, on_bulk(lambda _: refused.set() or (429, b""))) as url,
        pytest.raises(OSError, match="disk is gone"),
    ):
        write_all(prepared_sink(url, index_name, bulk=limits), documents())
    assert not senders()


def test_a_worker_loads_pages_without_importing_other_http_libraries(es_url, index_name):
    program = """
import pickle, sys
from indexer.document.tally import Tally
sink, document = pickle.load(sys.stdin.buffer)
with sink.open("shard", tally := Tally()) as write:
    write(document)
print(tally.indexed, "aiohttp" in sys.modules)
import aiohttp
"""
    job = pickle.dumps((prepared_sink(es_url, index_name), page(1)))
    assert subprocess.check_output([sys.executable, "-c", program], input=job) == b"1 False\n"
