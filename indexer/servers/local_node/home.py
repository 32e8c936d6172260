"""OpenSearch's home folder, made afresh for each start. Only the indexes outlast it."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from indexer.servers.local_node.account import give_to_node
from indexer.servers.local_node.install import Install
from indexer.servers.local_node.secret import Secret, key_of, read_secret

HOST = "127.0.0.1"
LOG_NAME = "node.log"
READ_ONLY_BELOW_MB = 500
_KEY_FILE = "config/guard.key"

_MODULES = (
    "lang-painless",
    "mapper-extras",
    "rank-eval",
    "reindex",
    "transport-grpc",  # k-NN extends it. It opens no port.
)

_SETTINGS = {
    "cluster.name": "warcdex",
    "node.name": "local",
    "network.host": HOST,
    "transport.port": 0,
    "discovery.type": "single-node",
    # The node picks its port and tells us, so nobody can take it between a check and the start.
    "node.portsfile": True,
    # The stock limits are percentages, which refuse writes with 50 GB of a terabyte free.
    "cluster.routing.allocation.disk.watermark.low": f"{READ_ONLY_BELOW_MB + 200}mb",
    "cluster.routing.allocation.disk.watermark.high": f"{READ_ONLY_BELOW_MB + 100}mb",
    "cluster.routing.allocation.disk.watermark.flood_stage": f"{READ_ONLY_BELOW_MB}mb",
}

# To the console, so that one file holds Java's own complaints as well.
_LOGGING = """\
status = error
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%p][%c{1}] %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
"""


def home_dir(node_dir: Path) -> Path:
    return node_dir / "home"


def make_home(
    node_dir: Path,
    install: Install,
    plugins: Mapping[str, Path],
    settings: Mapping[str, object],
    secret: Secret,
) -> Path:
    home, data = home_dir(node_dir), node_dir / "data"
    # This also keeps root from writing through links that the node's user may have left.
    if home.exists():
        shutil.rmtree(home)
    home.mkdir(mode=0o700)
    data.mkdir(mode=0o700, exist_ok=True)
    for name in ("config", "logs", "modules", "plugins", "tmp"):
        (home / name).mkdir()
    for name in ("agent", "bin", "lib", *(f"modules/{module}" for module in _MODULES)):
        (home / name).symlink_to(install.opensearch / name)
    for name, folder in plugins.items():
        (home / "plugins" / name).symlink_to(folder)
    # A link, since the path.data setting gives commas and dollar signs a meaning.
    (home / "data").symlink_to(data)
    # JSON is YAML.
    (home / "config/opensearch.yml").write_text(json.dumps({**_SETTINGS, **settings}, indent=2))
    (home / "config/log4j2.properties").write_text(_LOGGING)
    (home / _KEY_FILE).write_bytes(key_of(secret.authorization))
    give_to_node(data)
    give_to_node(home)
    return home


def secret_in_use(node_dir: Path) -> Secret | None:
    """The folder's secret, if the node that was started last wants it."""
    secret, key = read_secret(node_dir), home_dir(node_dir) / _KEY_FILE
    if secret and key.exists() and key.read_bytes() == key_of(secret.authorization):
        return secret
    return None


def plugin_names(node_dir: Path) -> list[str]:
    """Those of the node that was started last."""
    return [link.name for link in home_dir(node_dir).glob("plugins/*")]


def has_indexes(node_dir: Path) -> bool:
    return any(node_dir.glob("data/nodes/*/indices/*"))


def bound_port(node_dir: Path) -> int | None:
    """The HTTP port of the node that was started last, once it has one."""
    try:
        addresses = (home_dir(node_dir) / "logs/http.ports").read_text().split()
    except FileNotFoundError:
        return None
    return int(addresses[0].rpartition(":")[2]) if addresses else None
