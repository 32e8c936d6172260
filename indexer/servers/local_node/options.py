"""How the node is asked to run, and what of that is remembered."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from indexer.common.errors import SetupError
from indexer.common.storage import publishing

# Covers the layout of the node's folder and the OpenSearch version that wrote its indexes.
# Format 2 has a secret, and its indexes may need plugins.
FORMAT_VERSION = 2
# Not 9200, where other programs expect an Elasticsearch of their own.
DEFAULT_PORT = 9250
_LEAST_HEAP_MB = 256
_HEAP = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([mg])(?:i?b)?", re.IGNORECASE)


@dataclass(frozen=True)
class NodeOptions:
    """None stands for the value of the last start, and port 0 for any free one."""

    heap_mb: int | None = None
    port: int | None = None
    # These hold for one start, and win over our own.
    settings: Mapping[str, object] = field(default_factory=dict)
    jvm_options: tuple[str, ...] = ()
    plugins: bool = True
    """False leaves out the downloaded ones, unless the node's indexes may need them."""


@dataclass(frozen=True)
class Remembered:
    heap_mb: int = 1024
    port: int = DEFAULT_PORT
    plugins: tuple[str, ...] = ()


def parse_heap(text: str) -> int:
    """The megabytes in a size such as 512m or 1.5g."""
    match = _HEAP.fullmatch(text.strip())
    if not match:
        raise SetupError(f"`heap` takes a size with its unit, such as 512m or 2g, not {text!r}.")
    heap_mb = round(float(match[1]) * (1024 if match[2] in "gG" else 1))
    memory_mb = psutil.virtual_memory().total // 2**20
    if not _LEAST_HEAP_MB <= heap_mb <= memory_mb:
        raise SetupError(
            f"`heap` must lie between {_LEAST_HEAP_MB}m and this machine's memory, {memory_mb}m, "
            f"and {text.strip()} does not."
        )
    return heap_mb


def format_heap(heap_mb: int) -> str:
    return f"{heap_mb}m" if heap_mb % 1024 else f"{heap_mb // 1024}g"


def recall(node_dir: Path) -> Remembered:
    file = node_dir / "node.json"
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] > FORMAT_VERSION:
            raise SetupError(
                f"The local node's data in {node_dir} has format {stored['format']}, from a newer "
                "warcdex. Upgrade warcdex, or set WARCDEX_DATA_DIR to another folder."
            )
        plugins = tuple(stored.get("plugins", ()))
        return Remembered(int(stored["heap_mb"]), int(stored["port"]), plugins)
    except FileNotFoundError:
        return Remembered()
    except (ValueError, KeyError, TypeError):
        raise SetupError(
            f"{file} is damaged. Delete it: the indexes stay, and the local node goes back to its "
            "default heap and port."
        ) from None


def remember(node_dir: Path, remembered: Remembered) -> None:
    with publishing(node_dir / "node.json") as file:
        file.write(json.dumps({"format": FORMAT_VERSION, **asdict(remembered)}).encode() + b"\n")
