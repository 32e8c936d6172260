import os

import pytest

from indexer.common.errors import SetupError
from indexer.servers.kafka.brokers import Admin, Brokers, broker_list
from indexer.servers.kafka.properties import read_properties
from scripts.ports import free_port

SECRET = 'Zq9"x\\y=#'
PLAIN = """# For the lab's cluster
security.protocol=SASL_SSL
sasl.mechanism=PLAIN
sasl.username=tester
sasl.password=Zq9"x\\\\y=#
ssl.ca.location=ca.pem
"""
JAVA = r"""bootstrap.servers=elsewhere:9092
security.protocol : SASL_SSL  
sasl.mechanism PLAIN
! Copied from the provider's console
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \
    username='tester' \
    password="Zq9\\"x\\\\y=#";
ssl.truststore.type=PEM
ssl.truststore.location=ca.pem
acks=1
enable.auto.commit=true
key.serializer=org.apache.kafka.common.serialization.StringSerializer
basic.auth.user.info=key:secret
"""  # noqa: W291


@pytest.mark.parametrize("typed", ["b:1,a:9092", " B:1, a ", ["a", "PLAINTEXT://b:1", "a:9092/"]])
def test_the_same_brokers_give_the_same_text(typed):
    assert broker_list(typed) == "a:9092,b:1"


@pytest.mark.parametrize("typed", ["", "a:b", "a:0", "a:99999", "http://a", "a:1/topic", "u:pw9@a"])
def test_a_wrong_address_is_refused(typed):
    with pytest.raises(SetupError, match="address") as refusal:
        broker_list(typed)
    assert "pw9" not in str(refusal.value)


@pytest.mark.parametrize("text", [PLAIN, JAVA])
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_properties_are_read_as_users_save_them(tmp_path, text, encoding, newline):
    (tmp_path / "ca.pem").touch()
    (tmp_path / "client").write_text(text, encoding, newline=newline)
    assert read_properties(tmp_path / "client") == {
        "security.protocol": "SASL_SSL",
        "sasl.mechanism": "PLAIN",
        "sasl.username": "tester",
        "sasl.password": SECRET,
        "ssl.ca.location": str(tmp_path / "ca.pem"),
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"sasl.password=Zq9", "lacks security.protocol"),
        (b"security.protocol=SSL\nsasl.password=\nZq9", "line 3"),
        (b"security.protocl=SSL", 'No such configuration property: "security.protocl"'),
        (b"security.protocol=TLS\nsasl.password=Zq9", 'Invalid value "TLS"'),
        (b"security.protocol=SSL\nsasl.pasword=Zq9", "sasl.pasword"),
        (b"security.protocol=SSL\nssl.key.pem=Zq9", "ssl.key.pem"),
        (b"security.protocol=SSL\nssl.ca.location=none.pem", "ssl.ca.location does not exist"),
        (b"ssl.truststore.location=trust.jks\nssl.truststore.password=Zq9", "keytool"),
        (b"ssl.keystore.location=keys.jks", "PKCS12"),
        (b'sasl.jaas.config=Krb5LoginModule required keyTab="Zq9";', "no username"),
        (b"sasl.password=Zq9\xe4", "not UTF-8"),
        (rb"sasl.password=\uZq9", "backslash"),
        (b"delivery.timeout.ms=soon", "timeout.ms"),
        (b"delivery.timeout.ms=60s", "is no number"),
        (b"linger.ms=60 # at most", "line 1 goes on"),
        (b"sasl.mechanism=PLAIN sasl.password=Zq9", "line 1 goes on"),
        (b"stats_cb=Zq9", "stats_cb"),
    ],
)
def test_a_wrong_file_gets_its_cause_and_shows_no_secret(tmp_path, capfd, content, cause):
    (tmp_path / "client").write_bytes(content)
    with pytest.raises(SetupError, match=cause) as refusal:
        Admin(Brokers.at(f"127.0.0.1:{free_port()}", tmp_path / "client"))
    assert "Zq9" not in str(refusal.value)
    assert capfd.readouterr() == ("", "")


def test_a_pipe_or_a_missing_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in {"pipe": "plain file", "none": "No such file"}.items():
        with pytest.raises(SetupError, match=cause):
            read_properties(tmp_path / name)
