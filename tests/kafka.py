"""A real Kafka on loopback. Its second port takes TLS and a password."""

import shutil
import subprocess
import tempfile
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec

from indexer.document.protobuf import DocumentMessage, from_message
from scripts.ports import free_ports
from tests.elastic import make_certificates
from tests.programs import installed
from tests.waiting import eventually

USER, PASSWORD = "tester", "wonder-l4nd"
JVM = ("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
SETTINGS = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{address},SASL_SSL://{secured},CONTROLLER://127.0.0.1:{controller}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
log.dirs={home}/data
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
log.cleaner.backoff.ms=200
log.cleaner.dedupe.buffer.size=4000000
ssl.keystore.type=PEM
ssl.keystore.location={home}/node.pem
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_ssl.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required user_{user}="{password}";
"""


class Kafka:
    def __init__(self, further_settings=""):
        self._java = ["java", *JVM, "-cp", f"{installed('kafka')}/*"]
        self.home = Path(tempfile.mkdtemp(prefix="warcdex-kafka-"))
        self._settings, self._process = self.home / "server.properties", None
        plain, secured, controller = free_ports(3)
        self.address, self.secured = f"127.0.0.1:{plain}", f"127.0.0.1:{secured}"
        make_certificates(self.home)
        self.ca_file = self.home / "ca.crt"
        key_and_chain = [(self.home / name).read_text() for name in ("node.key", "chain.crt")]
        (self.home / "node.pem").write_text("".join(key_and_chain))
        self._settings.write_text(
            SETTINGS.format(controller=controller, user=USER, password=PASSWORD, **vars(self))
            + further_settings
        )
        self.admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})

    def _launch(self, *arguments):
        with (self.home / "console.log").open("ab") as log:
            command = [*self._java, *arguments, self._settings]
            return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def start(self):
        if not (self.home / "data").exists():
            cluster = ("--cluster-id", uuid.uuid4().hex[:21] + "A")
            formatting = self._launch("kafka.tools.StorageTool", "format", *cluster, "--config")
            assert formatting.wait() == 0, self._log()
        self._process = self._launch("kafka.Kafka")
        deadline = time.monotonic() + 240
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(KafkaException):
                if self.admin.list_topics(timeout=1).brokers:
                    return
            time.sleep(0.2)
        pytest.fail(f"Kafka did not start:\n{self._log()}")

    def _log(self):
        return (self.home / "console.log").read_text()[-4000:]

    def send_signal(self, number):
        self._process.send_signal(number)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def discard(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self.home, ignore_errors=True)


@pytest.fixture(scope="session")
def kafka(request):
    server = Kafka()
    request.addfinalizer(server.discard)
    server.start()
    return server


def stored_messages(brokers, topic):
    """Partition by partition. A topic that does not exist has none."""
    settings = {"group.id": "tests", "enable.auto.commit": False, "enable.partition.eof": True}
    quick = {"fetch.wait.max.ms": 10, "log_level": 0}
    with closing(Consumer({"bootstrap.servers": brokers} | settings | quick)) as consumer:
        unread = set(consumer.list_topics(topic, timeout=60).topics[topic].partitions)
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unread])
        messages = []
        while unread:
            message = consumer.poll(60)
            assert message is not None, f"{topic} could not be read"
            if message.error():
                assert message.error().name() == "_PARTITION_EOF", message.error()
                unread.discard(message.partition())
            else:
                messages.append(message)
    return sorted(messages, key=lambda message: (message.partition(), message.offset()))


def stored_documents(brokers, topic):
    messages = stored_messages(brokers, topic)
    return [from_message(DocumentMessage.FromString(message.value())) for message in messages]


def new_topic(server, partitions=1, name=None, **settings):
    name = name or f"test-{uuid.uuid4().hex[:12]}"
    config = {key.replace("_", "."): str(value) for key, value in settings.items()}
    server.admin.create_topics([NewTopic(name, partitions, config=config)])[name].result()
    eventually(lambda: _can_be_read(server, name, partitions))
    return name


def _can_be_read(server, topic, partitions):
    places = {TopicPartition(topic, number): OffsetSpec.latest() for number in range(partitions)}
    return topic in server.admin.list_topics(timeout=60).topics and not any(
        answer.exception() for answer in server.admin.list_offsets(places).values()
    )


def delete_topic(server, name):
    server.admin.delete_topics([name])[name].result()
    eventually(lambda: name not in server.admin.list_topics(timeout=60).topics)
