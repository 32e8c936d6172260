import base64
import random
import signal
from uuid import uuid4

import pytest

from indexer.common.errors import SetupError, SinkError
from indexer.document.capture import Origin
from indexer.document.document import Document
from indexer.document.tally import Tally
from indexer.servers.kafka.brokers import Brokers
from indexer.sinks.kafka.sink import KafkaSink
from scripts.ports import free_port
from tests.kafka import (
    PASSWORD,
    USER,
    delete_topic,
    new_topic,
    stored_documents,
    stored_messages,
)


def document(number, size=30, **more):
    body = base64.b64encode(random.Random(number).randbytes(size * 3 // 4)).decode()
    origin = Origin("crawl.warc", number, 0)
    return Document(id=str(number), uuid=f"id-{number}", url="", origin=origin, body=body, **more)


def send(sink, documents):
    tally = Tally()
    with sink.open("shard", tally) as write:
        for each in documents:
            write(each)
    return tally


def test_a_new_topic_takes_long_pages_under_their_ids(kafka):
    sink = KafkaSink(Brokers.at(kafka.address), f"new-{uuid4()}", index_shards=3)
    sink.prepare()
    documents = [*map(document, range(20)), document(20, 5 * 2**20), document(21, extra={"a": 1})]
    assert send(sink, documents).indexed == 22
    messages = stored_messages(kafka.address, sink.topic)
    assert {message.partition() for message in messages} == {0, 1, 2}
    assert all(message.headers() == [("warcdex-format", b"1")] for message in messages)
    stored = zip(messages, stored_documents(kafka.address, sink.topic), strict=True)
    assert {m.key().decode(): flat for m, flat in stored} == {d.uuid: d.flat() for d in documents}


def test_a_document_that_cannot_be_sent_costs_only_itself(kafka):
    topic = new_topic(kafka, max_message_bytes=50_000)
    documents = [document(number, 200_000 if number == 7 else 9_000) for number in range(30)]
    documents[9].spam_rank = 2**70
    documents[11].body = "a" * 65 * 2**20
    # Far over the limit, but not once it is compressed.
    documents[13].body = "a" * 2**20
    tally = send(KafkaSink(Brokers.at(kafka.address), topic), documents)
    reasons = {failure.id: failure.reason for failure in tally.failures}
    assert (tally.indexed, reasons.keys()) == (27, {"7", "9", "11"})
    assert "max.message.bytes" in reasons["7"]
    stored = sorted(each["source_offset"] for each in stored_documents(kafka.address, topic))
    assert stored == sorted(set(range(30)) - {7, 9, 11})


def test_a_topic_that_is_made_anew_has_another_identity(kafka):
    sink = KafkaSink(Brokers.at(kafka.address), new_topic(kafka))
    first = sink.prepare()
    assert sink.attach() == first
    delete_topic(kafka, sink.topic)
    with pytest.raises(SetupError, match="is gone"):
        sink.attach()
    new_topic(kafka, name=sink.topic)
    with pytest.raises(SinkError, match="made anew"):
        sink.finish(complete=True)
    assert sink.prepare() != first


def test_a_short_outage_is_waited_out_and_a_long_one_stops(kafka, capfd):
    topic = new_topic(kafka)
    impatient = KafkaSink(Brokers(kafka.address, {"message.timeout.ms": "1000"}), topic)
    tally = Tally()
    with KafkaSink(Brokers.at(kafka.address), topic).open("shard", tally) as write:
        kafka.send_signal(signal.SIGSTOP)
        try:
            write(document(1))
            with pytest.raises(SinkError, match="acknowledged nothing for 1 s"):
                send(impatient, [document(2)])
            assert not tally.indexed
        finally:
            kafka.send_signal(signal.SIGCONT)
    assert tally.indexed == 1
    assert [each["uuid"] for each in stored_documents(kafka.address, topic)] == ["id-1"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_unreachable_brokers_get_one_line(warcdex, crawl):
    result = warcdex(
        "index", crawl, "--kafka", f"127.0.0.1:{free_port()}", "--topic", "t", timeout=60
    )
    (line,) = result.stderr.splitlines()
    assert (result.returncode, "Connection refused" in line) == (2, True)


def test_tls_and_a_password_serve_both_ends_and_stay_secret(kafka, warcdex, crawl, tmp_path):
    config, run_dir, topic = tmp_path / "client.properties", tmp_path / "run", f"tls-{uuid4()}"

    def run(*arguments, password=PASSWORD, trust=f"ssl.ca.location={kafka.ca_file}"):
        config.write_text(
            f"security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\n{trust}\nsasl.jaas.config=\\\n"
            f'  PlainLoginModule required username="{USER}" password="{password}";\n'
        )
        result = warcdex(*arguments, "--kafka-config", config, "--run-dir", run_dir)
        assert password not in result.stdout + result.stderr
        return result

    index = ("index", crawl, "--kafka", kafka.secured, "--topic", topic)
    assert "Check the account" in run(*index, password="mistyped").stderr
    assert "certificate is not trusted" in run(*index, trust="").stderr
    assert run(*index).returncode == 0
    export = run("export", f"kafka://{kafka.secured}/{topic}", "--to", tmp_path / "out")
    assert "15   exported" in export.stdout
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path != config]
    assert not any(PASSWORD.encode() in path.read_bytes() for path in files)
