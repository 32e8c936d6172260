#!/usr/bin/env python3
"""Install the tests' Kafka from Maven Central, once, and print the folder that holds its jars.

.venv/bin/python scripts/install_kafka.py

The download takes `mvn`; the broker needs Java 17 or later.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs
from filelock import FileLock

ARTIFACTS = ("org.apache.kafka:kafka_2.13:4.1.0", "org.slf4j:slf4j-simple:1.7.36")


def project() -> str:
    def named(artifact: str) -> str:
        group, name, version = artifact.split(":")
        return (
            f"<groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"
        )

    dependencies = "".join(f"<dependency>{named(each)}</dependency>" for each in ARTIFACTS)
    return (
        f"<project><modelVersion>4.0.0</modelVersion>{named('warcdex:tests:1')}"
        f"<dependencies>{dependencies}</dependencies></project>"
    )


def install(home: Path) -> None:
    if not shutil.which("mvn"):
        sys.exit("Could not install Kafka: Maven (mvn) is missing.")
    with tempfile.TemporaryDirectory(dir=home.parent) as work:
        Path(work, "pom.xml").write_text(project())
        copy = ["dependency:copy-dependencies", "-DoutputDirectory=jars"]
        if subprocess.call(["mvn", "--batch-mode", "--quiet", *copy], cwd=work, stdout=sys.stderr):
            sys.exit("Could not fetch Kafka from Maven Central; the cause is above.")
        shutil.rmtree(home, ignore_errors=True)
        Path(work, "jars").rename(home)


def main() -> None:
    folder = platformdirs.user_cache_path("warcdex-tests", ensure_exists=True)
    home, wanted = folder / "kafka", " ".join(ARTIFACTS)
    receipt = home / "installed"
    with FileLock(folder / "kafka.lock"):
        if not receipt.exists() or receipt.read_text() != wanted:
            install(home)
            receipt.write_text(wanted)
    print(home)


if __name__ == "__main__":
    main()
