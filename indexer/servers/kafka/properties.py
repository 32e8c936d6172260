"""The file of `kafka_config`, as written for librdkafka or for Kafka's Java tools."""

import os
import re
from pathlib import Path

import javaproperties

from indexer.common.storage import user_path
from indexer.common.text_files import BadFile, pieces_at, read_text, using

_MAX_MIB = 1
# A file is often shared with other programs. What it tells them must not weaken the accounting.
_NOT_TAKEN = re.compile(
    r"bootstrap\.servers?|metadata\.broker\.list|(?:request\.required\.)?acks|enable\.idempotence"
    r"|(?:message\.send\.max\.)?retries|max\.in\.flight.*|transactional\.id|isolation\.level"
    r"|group\..*|enable\.auto\..*|auto\.(?:commit|offset)\..*|allow\.auto\.create\.topics"
    r"|session\.timeout\.ms|max\.poll\..*|(?:key|value)\.(?:de)?serializer|ssl\.protocol"
    r"|schema\.registry\..*|basic\.auth\..*|ssl\.enabled\.protocols|default\.api\.timeout\.ms"
)
_RENAMED = {
    "delivery.timeout.ms": "message.timeout.ms",
    "compression.codec": "compression.type",
    "max.request.size": "message.max.bytes",
    "ssl.truststore.certificates": "ssl.ca.pem",
    "ssl.keystore.certificate.chain": "ssl.certificate.pem",
    "ssl.keystore.key": "ssl.key.pem",
}
_JAAS_OPTION = re.compile(
    r"""\b(username|password)\s*=\s*(?:"((?:\\.|[^"])*)"|'(.*?)'|([^\s;]+))"""
)
_FILES = (
    "ssl.ca.location",
    "ssl.certificate.location",
    "ssl.key.location",
    "ssl.keystore.location",
)
SECRET = re.compile(r".*(?:password|secret|passphrase|\.pem|\.config)")
_RUN_ON = re.compile(r"\s#|[\s,;][a-z]+(?:\.[a-z]+)+\s*[=:]")
_NAME = re.compile(r"[a-z]+(?:[._][a-z]+\d?)+|acks|retries|debug|partitioner")


def read_properties(file: str | os.PathLike[str]) -> dict[str, str]:
    """Under librdkafka's names. No message shows a value, since any may be a secret."""
    path = user_path(file).absolute()
    with using(f"`kafka_config` {path}"):
        found = _parsed(path)
        _take_account(found)
        _take_stores(found)
        for name in found.keys() & _FILES:
            found[name] = _located(name, found[name], path.parent)
        if not found.get("ssl.endpoint.identification.algorithm", "unset"):
            found["ssl.endpoint.identification.algorithm"] = "none"
        if not found.get("message.timeout.ms", "0").isdecimal():
            raise BadFile("its delivery.timeout.ms is no number. Write it as in 60000")
        # librdkafka would only log this, and connect in the clear.
        if "security.protocol" not in found and any(n.startswith(("ssl.", "sasl.")) for n in found):
            raise BadFile("it lacks security.protocol. Set it to SSL, SASL_SSL or SASL_PLAINTEXT")
    return found


def _parsed(path: Path) -> dict[str, str]:
    # It is read more than once, which a pipe would not survive.
    if os.path.exists(path) and not path.is_file():  # noqa: PTH110
        raise BadFile("it is no plain file. Save the properties in one")
    try:
        elements = list(javaproperties.parse(read_text(pieces_at(path), _MAX_MIB)))
    except javaproperties.InvalidUEscapeError:
        raise BadFile(r"it has a \u that is no escape. Write a backslash twice") from None
    found, line = {}, 1
    for element in elements:
        if isinstance(element, javaproperties.KeyValue):
            if not _NAME.fullmatch(element.key):
                raise BadFile(
                    f"line {line} does not begin with a property. Write each as in "
                    "security.protocol=SSL"
                )
            if _RUN_ON.search(element.value) and not SECRET.fullmatch(element.key):
                raise BadFile(
                    f"line {line} goes on after its value. Give each property and each comment a "
                    "line of its own"
                )
            if not _NOT_TAKEN.fullmatch(element.key):
                found[_RENAMED.get(element.key, element.key)] = element.value.strip()
        line += len(element.source.splitlines())
    return found


def _take_account(found: dict[str, str]) -> None:
    if jaas := found.pop("sasl.jaas.config", ""):
        account = {
            f"sasl.{name}": re.sub(r"\\(.)", r"\1", "".join(spellings))
            for name, *spellings in _JAAS_OPTION.findall(jaas)
        }
        if len(account) < 2:
            raise BadFile(
                "its sasl.jaas.config has no username and password. For other ways to log in, "
                "give librdkafka's sasl.* properties"
            )
        found |= account


def _take_stores(found: dict[str, str]) -> None:
    trust_type, key_type = (found.pop(f"ssl.{s}store.type", "").upper() for s in ("trust", "key"))
    found.pop("ssl.truststore.password", None)
    if trusted := found.pop("ssl.truststore.location", ""):
        if trust_type != "PEM" and not trusted.lower().endswith((".pem", ".crt")):
            raise BadFile(
                "a Java trust store cannot be read. Save its certificates with `keytool -list "
                "-rfc`, and name that file as ssl.ca.location"
            )
        found["ssl.ca.location"] = trusted
    keys = found.get("ssl.keystore.location", "")
    if keys and key_type == "PEM":
        del found["ssl.keystore.location"]
        found["ssl.certificate.location"] = found["ssl.key.location"] = keys
    elif key_type == "JKS" or keys.lower().endswith(".jks"):
        raise BadFile(
            "a JKS key store cannot be read. Convert it with `keytool -importkeystore "
            "-deststoretype PKCS12`"
        )


def _located(name: str, value: str, beside: Path) -> str:
    """Absolute, since workers have working directories of their own."""
    if (name, value) == ("ssl.ca.location", "probe"):  # librdkafka's word for the system's own.
        return value
    typed = user_path(value)
    for path in (beside / typed, typed.absolute()):
        if value and os.path.exists(path):  # noqa: PTH110
            return str(path)
    raise BadFile(f"the file of its {name} does not exist. Check the path")
