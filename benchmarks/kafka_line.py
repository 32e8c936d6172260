"""Times a crawl's way into a Kafka topic and out of it, beside its export to JSON lines."""

import argparse
import json
import secrets
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory


def pages_a_second(*arguments: object) -> float:
    command = [sys.executable, "-m", "indexer", *map(str, arguments), "--json"]
    started = time.monotonic()
    summary = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return float(summary["indexed"] / (time.monotonic() - started))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crawl", help="archives: a file, folder or glob")
    parser.add_argument("brokers", help="HOST:PORT of a Kafka that may get a topic for the while")
    parser.add_argument("--workers", type=int, default=1)
    given = parser.parse_args()

    from indexer.servers.kafka.brokers import Admin, Brokers

    topic, admin = f"benchmark-{secrets.token_hex(4)}", Admin(Brokers.at(given.brokers))
    with TemporaryDirectory() as scratch:
        ways = {
            "archives to files": ("export", given.crawl, "--to", Path(scratch, "direct")),
            "archives to topic": ("index", given.crawl, "--kafka", given.brokers, "--topic", topic),
            "topic to files": ("export", f"kafka://{given.brokers}/{topic}", "--to", scratch),
        }
        try:
            speeds = {
                way: pages_a_second(
                    *command, "--workers", given.workers, "--run-dir", Path(scratch, way)
                )
                for way, command in ways.items()
            }
        finally:
            admin.client.delete_topics([topic])[topic].exception()
    for way, speed in speeds.items():
        print(f"{way}: {speed:,.0f} pages/s, {speed / speeds['archives to files']:.2f} times")


if __name__ == "__main__":
    main()
