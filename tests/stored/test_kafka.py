"""A broker on the data that each release has left: a topic's messages, and a group's offsets."""

import json
import shutil

import pytest

from indexer import read_documents
from tests.kafka import Kafka, stored_documents, stored_messages
from tests.pages import page
from tests.stored.release import FURTHER, KAFKA_KEEPS_ALL, PAGES, ids_of, progress

pytestmark = pytest.mark.kafka


@pytest.fixture(scope="module")
def brokers(release):
    server = Kafka(KAFKA_KEEPS_ALL)
    try:
        shutil.copytree(release.folder / "kafka-data", server.home / "data")
        server.start()
        release.servers["kafka"] = server.address
        yield server.address
    finally:
        server.discard()


def test_a_topic_takes_further_pages_and_its_reader_takes_only_those(release, brokers):
    export = release.folder / "from-topic"
    assert progress(release.again("from topic")) == (2, 0, 0)
    # Without the run folder, only the group's offsets can tell what has been read.
    assert progress(release.again("from topic", "--run-dir", "another-run")) == (2, 0, 0)

    assert progress(release.again("to topic", release.further_archive())) == (3, 1, 1)
    assert ids_of(stored_documents(brokers, "pages")) == [*PAGES, FURTHER]
    assert progress(release.again("from topic")) == (2, 1, 1)
    assert ids_of(read_documents(export)) == [*PAGES, FURTHER]


def test_the_messages_give_the_documents_of_the_releases_export(release, brokers):
    release.again("from topic", "--to", "read-again")
    again = {each["uuid"]: each for each in read_documents(release.folder / "read-again")}
    exported = list(read_documents(release.folder / "jsonl"))
    assert ids_of(exported) == PAGES
    assert [again[each["uuid"]] for each in exported] == exported


def test_a_later_field_travels_under_the_header_that_other_programs_know(release, brokers):
    cut = page("cut", content_hash="a", truncated=True).fields()
    (release.folder / "cut.jsonl").write_text(json.dumps(cut))
    release.summary("index", "cut.jsonl", "--kafka", brokers, "--topic", "cut", "--index-shards", 1)
    (message,), (old, *_) = (stored_messages(brokers, topic) for topic in ("cut", "pages"))
    assert message.headers() == old.headers() == [("warcdex-format", b"1")]
    release.summary("export", f"kafka://{brokers}/cut", "--to", "cut")
    assert list(read_documents(release.folder / "cut")) == [cut]
